# yaml-language-server: $schema=../../docs/bundle.schema.json
name: runner
owner: Platform security

tools:
  python:
    roles: ["*"]
  convert_table:
    roles: ["*"]
  fetch:
    roles: [analyst]
    tags: [sends_outside]

calls_per_session: 200

egress:
  - pypi.org
  - files.pythonhosted.org
