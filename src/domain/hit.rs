//! One search result.

use jiff::civil::Date;
use url::Url;

use super::Reference;

const MAX_PICTURE_ADDRESS: usize = 2000;

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    pub url: Url,
    pub title: String,
    pub snippet: String,
    pub published: Option<Date>,
    pub author: Option<String>,
    pub reference: Reference,
    /// The page's text, when the provider sends it. Such a page is not fetched.
    pub text: Option<String>,
    pub form: TextForm,
    /// The address of the page's lead picture, or of a still.
    pub image: Option<String>,
    /// A video is shown, and not read.
    pub is_video: bool,
}

/// What a provider's text is.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
pub enum TextForm {
    /// All of it is content.
    Markdown,
    /// All of it is content.
    Html,
    /// Markdown made from a page, with its menus and notices.
    WholePage,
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
            form: TextForm::Markdown,
            image: None,
            is_video: false,
        }
    }

    /// The whole address of a picture that a page names, if it is one on the web.
    pub fn picture_at(page: &Url, address: &str) -> Option<String> {
        let url = page.join(address).ok().filter(|_| (1..=MAX_PICTURE_ADDRESS).contains(&address.trim().len()))?;
        matches!(url.scheme(), "http" | "https").then(|| url.into())
    }

    /// The host, as people say it.
    pub fn site(url: &Url) -> String {
        url.host_str().unwrap_or_default().trim_start_matches("www.").to_owned()
    }
}
