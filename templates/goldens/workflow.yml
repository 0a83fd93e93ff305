# Copy this file to .github/workflows/{{ metric }}.yml, and change the lines marked "yours".
name: Judge {{ metric }}
on:
  pull_request:
  schedule:
    - cron: "0 3 * * *"
permissions:
  contents: read
jobs:
  judge:
    runs-on: ubuntu-latest
    env:
      RELEASE: evals/{{ metric }}  # yours: this folder
      GOLDSMITH_APPLICATION: my_app:answer  # yours: the function that answers an input
      GOLDSMITH_SCOPE: {% verbatim %}${{ github.event_name == 'pull_request' && 'merge' || 'all' }}{% endverbatim %}{% if not release.verified %}
      GOLDSMITH_ALLOW_UNVERIFIED: "1"  # remove this once the judge is verified{% endif %}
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
      - run: .judge/bin/deepeval test run "$RELEASE/test_{{ metric }}.py"{% if keys %}
        env:{% for key in keys %}
          {{ key }}: ${% templatetag openvariable %} secrets.{{ key }} {% templatetag closevariable %}{% endfor %}{% endif %}
