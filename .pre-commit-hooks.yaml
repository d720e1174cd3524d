- id: mdstep-audit
  name: mdstep audit
  description: Finds dangerous commands in Markdown guides.
  entry: .github/pre-commit.sh
  language: script
  files: (?i)\.(md|markdown|mdx|mdown|qmd)$
  # mdstep already uses every core.
  require_serial: true

- id: mdstep-audit-system
  name: mdstep audit
  description: The same, with the mdstep on your PATH instead of a new build.
  entry: mdstep audit
  language: system
  files: (?i)\.(md|markdown|mdx|mdown|qmd)$
  require_serial: true
