title: First look at anything else
summary: For an alert that was opened by hand or by one of your own rules.
signals: [manual, custom_rule]
steps:
  - title: Read the events
    check: alert
    text: Was it allowed? Is it still going on? Is it one session, one tenant or everyone?
  - title: Choose a closer runbook
    text: If it looks like an escape, a leak, an injection or a bad deploy, switch to that runbook. Any of them can be used on this alert.
  - title: Stop it at the narrowest point
    text: Prefer a toggle that can be lifted, and read its reach first. If harm is going on and you cannot tell from where, stop the tenant's calls and **Escalate**.
  - title: Write down what you found
    text: Add a note for whoever comes next, and resolve with the true reason. If a rule raised this for nothing, narrow it on [Detectors](/detectors).
