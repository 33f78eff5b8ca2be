"""The audit log's sentences for policy, in the form that `audit.py` describes."""

POLICY_SUBJECTS = {
    "bundle": ("Bundles", "file-check"),
    "deploy": ("Deploys", "rocket"),
    "grant": ("Break-glass", "hammer"),
    "exception": ("Exceptions", "user-check"),
}
POLICY_SENTENCES = {
    "bundle.saved": "saved {}: {summary}",
    "deploy.applied": "deployed {}: {summary}",
    "deploy.approved": "approved the deploy of {}, which {requested_by} asked for",
    "deploy.rejected": "rejected the deploy of {}",
    "deploy.requested": "asked for approval to deploy {}: {summary}",
    "deploy.withdrawn": "withdrew the request to deploy {}",
    "exception.reviewed": "reviewed an exception and {outcome}: {}",
    "grant.approved": "approved break-glass for {holder}: {}, for {minutes} min",
    "grant.declined": "turned down a break-glass request: {}",
    "grant.emergency_declared": "declared an emergency: {}, for {minutes} min",
    "grant.expired": "saw break-glass end on time: {}",
    "grant.requested": "asked for break-glass: {}, for {minutes} min",
    "grant.revoked": "revoked break-glass: {}",
    "toggle.expired": "saw the toggle {} expire",
    "toggle.replaced": "replaced the toggle {} with one that reaches further",
}
