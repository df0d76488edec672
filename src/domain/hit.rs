//! One search result.

use jiff::civil::Date;
use url::Url;

use super::Reference;

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub url: Url,
    pub title: String,
    pub snippet: String,
    pub published: Option<Date>,
    pub author: Option<String>,
    pub reference: Reference,
    /// The page's text as Markdown, when the provider sends it. Such a page is not fetched.
    pub text: Option<String>,
}

impl Hit {
    pub fn at(url: Url) -> Self {
        Self {
            url,
            title: String::new(),
            snippet: String::new(),
            published: None,
            author: None,
            reference: Reference::default(),
            text: None,
        }
    }

    /// The host, as people say it.
    pub fn site(url: &Url) -> String {
        url.host_str().unwrap_or_default().trim_start_matches("www.").to_owned()
    }
}
