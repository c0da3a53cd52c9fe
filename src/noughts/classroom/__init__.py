"""A teacher's job: from a course platform's folder to a row and a page for each student."""
