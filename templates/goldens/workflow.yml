# Copy this file to .github/workflows/{{ metric }}.yml, and change the lines marked "yours".
{% for line in no_secrets_lines %}# {{ line|safe }}
{% endfor %}name: Judge {{ metric }}
on:
  pull_request:
  schedule:
    - cron: "0 3 * * *"
permissions:
  contents: read
jobs:
  judge:{% if is_private %}
    # The judge is on a private address. Use a self-hosted runner only in a private repository.
    runs-on: self-hosted  # yours: a runner that reaches the judge{% else %}
    runs-on: ubuntu-latest{% endif %}
    env:
      RELEASE: {{ folder }}  # yours: this folder
      GOLDSMITH_APPLICATION: my_app:answer  # yours: the function that answers an input
      GOLDSMITH_SCOPE: {% verbatim %}${{ github.event_name == 'pull_request' && 'merge' || 'all' }}{% endverbatim %}
      DEEPEVAL_TELEMETRY_OPT_OUT: "1"
    steps:
      - uses: actions/checkout@v5
      - uses: astral-sh/setup-uv@v7
        with:
          python-version: "3.12"
      - run: |
          uv venv .judge
          uv pip install --python .judge .  # yours: install your application
          uv pip install --python .judge -r "$RELEASE/judge-requirements.txt"
      - run: .judge/bin/deepeval test run "$RELEASE/test_{{ metric }}.py"
        env:
          MY_APP_KEY: {% verbatim %}${{ secrets.MY_APP_KEY }}{% endverbatim %}  # yours: each key that your application needs{% for key in keys %}
          {{ key }}: ${% templatetag openvariable %} secrets.{{ key }} {% templatetag closevariable %}{% endfor %}
