name: support
owner: Platform security
tools:
  search:
    roles: ["*"]
  fetch:
    roles: [analyst]
    tags: [sends_outside]
  shell:
    roles:
      engineer: [/v1/agent]
    tags: [reads_secrets]
    calls_per_session: 20
egress:
  - docs.example.org
  - "*.packages.example.org"
prompts:
  triage:
    version: "3"
    text: Sort the ticket.
