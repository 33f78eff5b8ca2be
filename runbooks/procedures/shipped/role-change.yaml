title: Change of roles
summary: Whoever can make an approver can get round the rule that widening takes two people.
signals: [role_change]
steps:
  - title: Confirm it with both people
    text: Ask the admin and the account's holder, outside the console. They must be two different people. If you are either, hand this alert to someone else.
  - title: Read what the account has done since
    text: Filter the [Audit log](/audit) by its name. An approval of that admin's own request is the thing to look for.
  - title: If it was not meant, reverse it
    text: Have another admin disable the account on [People](/people). Undo what it approved, and **Escalate**.
