"""The pages. A view parses, authorises and delegates; its template is under templates/pages/."""
