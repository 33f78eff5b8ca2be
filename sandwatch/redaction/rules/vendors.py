"""Tokens whose shape gives them away.

Lengths are lower bounds, so that a token is taken whole when its vendor makes it longer.
"""

from typing import NamedTuple

from sandwatch.redaction.rule import Rank, pattern_rule
from sandwatch.redaction.rules.values import looks_random


class Vendor(NamedTuple):
    label: str
    # A prefix that nothing else has.
    sure: str = ""
    # A prefix that identifiers have too, so the rest must look random.
    likely: str = ""


A = "[A-Za-z0-9]"
H = "[0-9a-f]"
U = r"[\w-]"
B = "[A-Za-z0-9+/]"
_JWT = rf"eyJ{U}{{8,}}=*\.{U}{{2,}}=*\.{U}*(?:\.{U}+)*"

VENDORS = {
    "sandwatch_token": Vendor("Sandwatch token", rf"sw[ursel]_{A}{{40,}}(?:_{H}{{64}})?"),
    "webhook_secret": Vendor(
        "Webhook signing secret", rf"whsec_{B}{{20,}}=*", rf"whsec_{U}{{20,}}=*"
    ),
    "jwt": Vendor("JSON Web Token", _JWT),
    # Source control, packages and builds
    "github_token": Vendor(
        "GitHub token",
        rf"ghs_\d+_{_JWT}|gh[pousr]_{A}{{30,}}(?:_{A}{{30,}})*|github_pat_{A}{{22}}_\w{{20,}}",
    ),
    "gitlab_token": Vendor(
        "GitLab token",
        rf"gl(?:pat|dt|ft|soat|rt|rtr|cbt|imt|ptt|agent|oas|ffct|wt)-{U}{{20,}}(?:\.{A}{{2}}\.{A}{{9}}|\.{A}{{9}}\b)?",
    ),
    "atlassian_token": Vendor(
        "Atlassian token", r"AT[AC]TT3[\w=-]{40,}", rf"ATBB{A}{{24,}}|BBDC-{B}{{30,}}"
    ),
    "npm_token": Vendor("npm token", rf"npm_{A}{{36,}}"),
    "pypi_token": Vendor("PyPI token", rf"pypi-AgE{U}{{40,}}"),
    "rubygems_key": Vendor("RubyGems key", rf"rubygems_{H}{{48,}}"),
    "nuget_key": Vendor("NuGet key", likely=r"oy2[a-z0-9]{43}\b"),
    "crates_io_token": Vendor("crates.io token", likely=rf"cio{A}{{32}}\b"),
    "clojars_token": Vendor("Clojars token", rf"CLOJARS_{A}{{60,}}"),
    "docker_token": Vendor("Docker token", rf"dckr_[po]at_{U}{{20,}}|SWMTKN-1-{U}{{40,}}"),
    "artifactory_token": Vendor("Artifactory token", rf"\bAKCp{A}{{60,}}|\bcmVmdGtu{A}{{50,}}"),
    "circleci_token": Vendor("CircleCI token", r"CCIP(?:AT|RJ)_\w{40,}"),
    "buildkite_token": Vendor("Buildkite token", likely=rf"bk(?:ua|aa|ct|ar|pt)_{U}{{30,}}"),
    "sonar_token": Vendor("Sonar token", rf"\bsq[uap]_{H}{{40,}}"),
    "sourcegraph_token": Vendor("Sourcegraph token", likely=r"sgp_\w{40,}"),
    # Clouds and infrastructure
    "aws_session_token": Vendor(
        "AWS session token",
        rf"(?:[IF][Qw]o[A-Z]b3JpZ2luX2Vj|F[Qw]o[DG][YZ]XIvYXdz|[FA]QoDYXdz){B}{{40,}}=*",
    ),
    "aws_bedrock_key": Vendor(
        "Amazon Bedrock key", rf"\bABSK{B}{{100,}}=*|bedrock-api-key-{B}{{40,}}=*"
    ),
    "google_api_key": Vendor("Google API key", rf"AIza{U}{{35,}}"),
    "google_oauth_token": Vendor(
        "Google OAuth token", r"ya29\.[\w.-]{20,}[\w-]", rf"1//0{U}{{40,}}"
    ),
    "google_client_secret": Vendor("Google client secret", rf"GOCSPX-{U}{{24,}}"),
    "firebase_key": Vendor("Firebase server key", rf"AAAA{U}{{7}}:APA91b{U}{{100,}}"),
    "azure_key": Vendor("Azure key", rf"\b{A}{{52}}JQQJ9{A}{{27,}}=*"),
    "azure_client_secret": Vendor("Microsoft Entra client secret", r"[\w~.-]{3}[78]Q~[\w~.-]{31,}"),
    "alibaba_key": Vendor("Alibaba Cloud key", likely=rf"LTAI{A}{{12,20}}\b"),
    "tencent_key": Vendor("Tencent Cloud key", likely=rf"AKID{A}{{32}}\b"),
    "yandex_key": Vendor("Yandex Cloud key", likely=rf"(?:AQVN|y[0-3]_A){U}{{35,}}"),
    "digitalocean_token": Vendor("DigitalOcean token", rf"do[opr]_v1_{H}{{64,}}"),
    "cloudflare_token": Vendor(
        "Cloudflare token", rf"v1\.0-{H}{{24}}-{H}{{100,}}", rf"cf(?:k|ut|at)_{A}{{40,}}"
    ),
    "heroku_key": Vendor("Heroku key", rf"HRKU-{U}{{30,}}"),
    "fly_token": Vendor("Fly.io token", likely=rf"fo1_{U}{{40,}}|fm[12][ar]?_[\w+/-]{{60,}}=*"),
    "netlify_token": Vendor("Netlify token", likely=rf"nf[pcoub]_{A}{{36,}}"),
    "vercel_token": Vendor(
        "Vercel token", likely=rf"vc[pikar]_{A}{{24,}}|vercel_blob_rw_\w{{30,}}"
    ),
    "render_key": Vendor("Render key", likely=rf"rnd_{A}{{24,}}"),
    "vault_token": Vendor("Vault token", rf"\bhv[sbr]\.{U}{{24,}}", rf"s\.{A}{{24}}\b"),
    "terraform_token": Vendor("Terraform token", rf"{A}{{14}}\.atlasv1\.[\w=-]{{50,}}"),
    "pulumi_token": Vendor("Pulumi token", rf"\bpul-{H}{{40,}}"),
    "doppler_token": Vendor(
        "Doppler token", rf"\bdp\.(?:pt|st|sa|ct|scim|audit)\.(?:{U}+\.)?{A}{{40,}}"
    ),
    "onepassword_token": Vendor(
        "1Password token", r"ops_eyJ[\w+/-]{100,}=*|\bA3-[A-Z0-9]{6}(?:-[A-Z0-9]{5,11}){4,5}"
    ),
    "tailscale_key": Vendor("Tailscale key", likely=rf"tskey-{U}{{20,}}"),
    "kubernetes_token": Vendor("Kubernetes token", rf"sha256~{U}{{43,}}|K10{H}{{64}}::\w+:[\w.]+"),
    # Data
    "databricks_token": Vendor("Databricks token", rf"\b(?:dapi|dose){H}{{32,}}(?:-\d+)?"),
    "supabase_key": Vendor("Supabase key", rf"\bsbp_(?:\w+_)?{H}{{40,}}|sb_secret_{U}{{20,}}"),
    "planetscale_token": Vendor("PlanetScale token", r"pscale_(?:tkn|pw|oauth)_[\w=.-]{30,}"),
    "neon_key": Vendor("Neon credential", likely=rf"napi_{A}{{40,}}|npg_{A}{{12,}}"),
    "aiven_password": Vendor("Aiven password", rf"AVNS_{U}{{16,}}"),
    "pinecone_key": Vendor("Pinecone key", likely=r"pcsk_\w{40,}"),
    "airtable_token": Vendor("Airtable token", rf"\bpat{A}{{14}}\.{H}{{64,}}"),
    # Models and agents
    "anthropic_key": Vendor(
        "Anthropic key", rf"sk-ant-[a-z]+\d\d-{U}{{20,}}", rf"sk-ant-{U}{{20,}}"
    ),
    "openrouter_key": Vendor("OpenRouter key", rf"sk-or-v1-{H}{{32,}}"),
    "openai_key": Vendor("OpenAI key", rf"\bsk-(?:proj|svcacct|admin)-{U}{{40,}}|\bsk-{A}{{48,}}"),
    "huggingface_token": Vendor("Hugging Face token", rf"\b(?:hf|api_org)_{A}{{34,}}"),
    "groq_key": Vendor("Groq key", rf"gsk_{A}{{48,}}"),
    "xai_key": Vendor("xAI key", rf"\bxai-{A}{{60,}}"),
    "perplexity_key": Vendor("Perplexity key", rf"pplx-{A}{{40,}}"),
    "replicate_token": Vendor("Replicate token", likely=rf"r8_{A}{{35,}}"),
    "nvidia_key": Vendor("NVIDIA key", rf"nvapi-{U}{{50,}}"),
    "langsmith_key": Vendor("LangSmith key", rf"lsv2_(?:pt|sk)_{H}{{32}}\w*"),
    "wandb_key": Vendor("Weights & Biases key", r"wandb_v1_\w{40,}"),
    "model_service_key": Vendor(
        "Model or agent service key",
        likely=rf"(?:tvly-(?:dev-|prod-)?|fw_|csk-|jina_|e2b_|fc-|tgp_v1_|esecret_|llx-|apify_api_|pa-|pnu_){U}{{24,}}",
    ),
    # Messages
    "slack_token": Vendor(
        "Slack token",
        r"(?:xoxe\.)?(?:xox[abeoprsc]|xapp)-\d[A-Za-z0-9-]{15,}|xoxd-[\w%+/]{30,}=*",
    ),
    "discord_token": Vendor("Discord token", likely=rf"[MNO]{U}{{23,27}}\.{U}{{6}}\.{U}{{27,}}"),
    "telegram_token": Vendor("Telegram bot token", rf"\d{{8,12}}:AA{U}{{32,}}"),
    "twilio_key": Vendor("Twilio key", rf"\bSK{H}{{32}}\b"),
    "sendgrid_key": Vendor("SendGrid key", rf"SG\.{U}{{20,24}}\.{U}{{39,}}"),
    "mailgun_key": Vendor("Mailgun key", rf"\b{H}{{32}}-{H}{{8}}-{H}{{8}}\b"),
    "mailchimp_key": Vendor("Mailchimp key", rf"\b{H}{{32}}-us\d\d?\b"),
    "brevo_key": Vendor("Brevo key", rf"x(?:key|smtp)sib-{H}{{64}}-{A}{{16,}}"),
    "resend_key": Vendor("Resend key", likely=rf"re_{A}{{8}}_{A}{{20,}}"),
    "meta_token": Vendor("Meta token", likely=rf"EAA[B-Z]{A}{{90,}}|IGQV{U}{{90,}}"),
    "x_token": Vendor(
        "X bearer token", rf"\bA{{21}}{A}{{4,14}}A{{4,}}[A-Za-z0-9%]{{60,}}%3D{A}{{40,}}"
    ),
    # Payments and commerce
    "stripe_key": Vendor("Stripe key", rf"[sr]k_(?:live|test|prod)_{A}{{20,}}"),
    "square_token": Vendor("Square token", rf"sq0(?:atp|csp)-{U}{{22,}}", rf"EAAA[El]{U}{{59}}\b"),
    "shopify_token": Vendor("Shopify token", r"shp(?:at|ca|pa|ss)_[0-9a-fA-F]{32,}"),
    "braintree_token": Vendor(
        "Braintree token", rf"access_token\$(?:production|sandbox)\$\w+\${H}{{32}}"
    ),
    "plaid_token": Vendor(
        "Plaid token", r"access-(?:sandbox|development|production)-[0-9a-f-]{36}"
    ),
    "flutterwave_key": Vendor("Flutterwave key", rf"FLWSECK(?:_TEST)?-{U}{{12,}}"),
    "easypost_key": Vendor("EasyPost key", rf"\bEZ[AT]K{A}{{54,}}"),
    # Monitoring
    "grafana_token": Vendor(
        "Grafana token", rf"glsa_{A}{{32}}_{H}{{8}}|glc_{B}{{32,}}=*|eyJrIjoi{B}{{40,}}=*"
    ),
    "sentry_token": Vendor("Sentry token", r"sntry[sua]_[\w+/=]{40,}"),
    "new_relic_key": Vendor(
        "New Relic key", rf"\bNR(?:AK|AA|II|IQ|RA)-{U}{{25,}}|\b{A}{{36}}NRAL\b"
    ),
    "dynatrace_token": Vendor("Dynatrace token", rf"dt0[a-z]\d\d\.{A}{{8,24}}\.{A}{{64,}}"),
    "posthog_key": Vendor("PostHog key", likely=rf"ph[xs]_{A}{{40,}}"),
    # Work tools
    "notion_token": Vendor("Notion token", rf"\bntn_{A}{{40,}}"),
    "linear_key": Vendor("Linear key", rf"lin_(?:api|oauth)_{A}{{36,}}"),
    "figma_token": Vendor("Figma token", likely=rf"fig[dur]_{U}{{36,}}"),
    "postman_key": Vendor("Postman key", rf"PMAK-{H}{{24}}-{H}{{34,}}"),
    "hubspot_token": Vendor("HubSpot token", r"pat-(?:na|eu)\d-[0-9a-f-]{36}"),
    "salesforce_token": Vendor("Salesforce token", rf"\b00D{A}{{12,15}}![\w.]{{60,}}"),
    "dropbox_token": Vendor("Dropbox token", likely=rf"sl\.(?:u\.)?{U}{{100,}}"),
    "contentful_token": Vendor("Contentful token", rf"CFPAT-{U}{{40,}}"),
    "mapbox_token": Vendor("Mapbox token", rf"\bsk\.eyJ{U}{{20,}}\.{U}{{20,}}"),
    "typeform_token": Vendor("Typeform token", likely=r"tfp_\w{40,}"),
}

# Most vendors that are not listed say in the prefix that a token is one.
_UNLISTED = (
    rf"\b(?:(?:[a-z]{{2,12}}[_-])?(?:sk|pat|apikey|secret|tok)|[a-z]{{2,12}}_(?:api|key|token)"
    rf"|(?:[a-oq-z][a-z]|[a-z]{{3,12}})_(?:live|prod)|key|api)[_-](?:[a-z0-9]{{1,7}}[_-])?"
    rf"{A}{{20}}{U}*"
)
_UNLISTED_CUE = (
    rf"(?:sk|pat|key|secret|tok|api|token|live|prod)[_-](?:[a-z0-9]{{1,7}}[_-]|{A}{{8}})"
)


def _is_random_after_prefix(token: bytes) -> bool:
    return looks_random(token[4:], 12)


def _is_unlisted_token(token: bytes) -> bool:
    return not token.startswith((b"cache_", b"pub", b"idempotency_")) and looks_random(token[-24:])


RULES = (
    *(pattern_rule(kind, v.sure, rank=Rank.SHAPE) for kind, v in VENDORS.items() if v.sure),
    *(
        pattern_rule(kind, rf"\b(?:{v.likely})", rank=Rank.SHAPE, check=_is_random_after_prefix)
        for kind, v in VENDORS.items()
        if v.likely
    ),
    pattern_rule(
        "api_key", _UNLISTED, rank=Rank.GUESS, check=_is_unlisted_token, trigger=_UNLISTED_CUE
    ),
)
