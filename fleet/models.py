"""Where Django finds this package's models."""

import fleet.bundles.models
import fleet.deploys.models
import fleet.grants.models
import fleet.opa.models
import fleet.reviews.models
import fleet.runners.models
import fleet.states.models
import fleet.toggles.models  # noqa: F401
