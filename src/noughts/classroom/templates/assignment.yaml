# Every key is optional. After an edit, run `noughts assignment` on this folder again.

# tictactoe, ultimate or ultimate-count.
game: {{ game }}

# The file to grade in each hand-in. agent.py:Player would also name the agent in it.
file: {{ file }}

# cs50, or a file in this folder, if students write something other than move(position).
{% if adapter %}
adapter: {{ adapter }}
{% else %}
# adapter: cs50
{% endif %}

{% if solved %}
# [o] if the agent only ever moves second.
seats: [x, o]

# The seconds that a student's code may take in all.
timeout: 300
{% else %}
# Games against each of the four baselines.
games: 20

# The seconds that a student's code may take to load, and for each move.
timeout: 30
{% endif %}

# Later hand-ins are marked as late, where the platform gives their times.
# due: 2030-03-01 17:00:00

# The points that each metric is worth in full. These are the metrics, and what earns their points:
{% for metric, text in metrics.items() %}
#   {{ metric }}: {{ text }}.
{% endfor %}
rubric:
{% if solved %}
  optimal_move_rate: 60
  unbeatable: 40
{% else %}
  vs_random/score: 40
  vs_uniform_100/score: 30
  endgames/optimal_move_rate: 30
{% endif %}
