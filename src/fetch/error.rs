//! Why a page could not be fetched, in words for the list of skipped pages.

use reqwest::StatusCode;

use crate::net::{self, PrivateAddress};

#[derive(Clone, Debug, thiserror::Error)]
pub enum FetchError {
    #[error("a private address, which is not read unless IBID_FETCH_ALLOW lists it")]
    Private,
    #[error("on a site that this server's settings rule out")]
    Blocked,
    #[error("the site's robots.txt disallows it")]
    Robots,
    #[error("not an http or https address")]
    Scheme,
    #[error("too many redirects")]
    RedirectLoop,
    #[error("the site answered {0}")]
    Status(StatusCode),
    #[error("not a text page ({0})")]
    NotText(String),
    #[error("too large: over the limit of {} MB", *.0 as f32 / (1 << 20) as f32)]
    TooLarge(usize),
    #[error("no reply in time")]
    Timeout,
    #[error("could not be reached ({0})")]
    Network(String),
}

impl FetchError {
    /// Whether the page is off limits, so that not even its snippet may be used.
    pub fn is_forbidden(&self) -> bool {
        matches!(self, Self::Private | Self::Blocked | Self::Robots | Self::Scheme)
    }
}

impl From<PrivateAddress> for FetchError {
    fn from(_: PrivateAddress) -> Self {
        Self::Private
    }
}

impl From<reqwest::Error> for FetchError {
    fn from(error: reqwest::Error) -> Self {
        if net::causes(&error).any(|cause| cause.is::<PrivateAddress>()) {
            Self::Private
        } else if error.is_timeout() {
            Self::Timeout
        } else {
            Self::Network(net::cause(&error))
        }
    }
}
