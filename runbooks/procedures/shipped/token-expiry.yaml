title: Tokens about to expire
summary: A runner whose token has expired hears of no toggle, and a shipper's events stop arriving.
signals: [token_expiry]
steps:
  - title: Find them
    text: They are marked Expiring on [Tokens](/tokens), and in `sandwatch token list`. Revoke any that nothing should be using.
  - title: Rotate each one
    text: Choose an overlap that leaves time to hand the new token out. People rotate their own on their [Account](/account) page.
  - title: Check that the old ones fall silent
    text: The last use of each old token should stop moving before its overlap ends.
