//! Settings of the search providers.

use std::{path::PathBuf, time::Duration};

use clap::{Args, ValueEnum};
use url::Url;

use super::values::{self, Secret, service_url};

#[derive(Args, Clone, Debug)]
pub struct SearchSettings {
    /// Providers in order of preference [default: those given a URL or key, else tavily,wikipedia]
    #[arg(long, value_delimiter = ',', value_name = "PROVIDERS", value_parser = provider)]
    pub search: Vec<ProviderName>,
    /// A folder of your own documents to search
    #[arg(long, value_name = "FOLDER")]
    pub docs: Option<PathBuf>,
    /// Results to read for each question
    #[arg(long, default_value = "10", value_name = "COUNT", value_parser = values::count)]
    pub results: usize,
    /// The longest wait for search, all providers together
    #[arg(long, default_value = "20", value_name = "SECONDS", value_parser = values::seconds)]
    pub search_timeout: Duration,
    /// How strictly providers filter adult content
    #[arg(long, default_value = "moderate", value_name = "LEVEL")]
    pub safe_search: SafeSearch,
    /// The country to favour, as two letters
    #[arg(long, value_name = "COUNTRY", value_parser = region)]
    pub region: Option<String>,

    /// The base URL of your SearXNG
    #[arg(long, value_name = "URL", value_parser = service_url)]
    pub searxng_url: Option<Url>,
    /// Tavily's base URL
    #[arg(long, default_value = "https://api.tavily.com", value_name = "URL", value_parser = service_url)]
    pub tavily_url: Url,
    /// Tavily's API key; without one, its keyless mode is used
    #[arg(long, value_name = "KEY")]
    pub tavily_key: Option<Secret>,
    /// Wikipedia's base URL; a leading `en.` follows the question's language
    #[arg(long, default_value = "https://en.wikipedia.org", value_name = "URL", value_parser = service_url)]
    pub wikipedia_url: Url,
    /// Brave Search's base URL
    #[arg(long, default_value = "https://api.search.brave.com", value_name = "URL", value_parser = service_url)]
    pub brave_url: Url,
    /// Brave Search's API key
    #[arg(long, value_name = "KEY")]
    pub brave_key: Option<Secret>,
    /// Requests a second that your Brave plan allows
    #[arg(long, default_value = "1", value_name = "COUNT", value_parser = values::count)]
    pub brave_per_second: usize,
    /// Serper's base URL
    #[arg(long, default_value = "https://google.serper.dev", value_name = "URL", value_parser = service_url)]
    pub serper_url: Url,
    /// Serper's API key
    #[arg(long, value_name = "KEY")]
    pub serper_key: Option<Secret>,
    /// OpenAlex's base URL
    #[arg(long, default_value = "https://api.openalex.org", value_name = "URL", value_parser = service_url)]
    pub openalex_url: Url,
    /// OpenAlex's API key, for a larger daily quota
    #[arg(long, value_name = "KEY")]
    pub openalex_key: Option<Secret>,
    /// arXiv's base URL
    #[arg(long, default_value = "https://export.arxiv.org", value_name = "URL", value_parser = service_url)]
    pub arxiv_url: Url,
    /// The base URL of Hacker News search
    #[arg(long, default_value = "https://hn.algolia.com", value_name = "URL", value_parser = service_url)]
    pub hackernews_url: Url,
    /// Stack Exchange's base URL
    #[arg(long, default_value = "https://api.stackexchange.com", value_name = "URL", value_parser = service_url)]
    pub stackexchange_url: Url,
    /// Stack Exchange's API key, for a larger daily quota
    #[arg(long, value_name = "KEY")]
    pub stackexchange_key: Option<Secret>,
    /// The Stack Exchange site to search
    #[arg(long, default_value = "stackoverflow", value_name = "SITE")]
    pub stackexchange_site: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
#[value(rename_all = "lower")]
pub enum ProviderName {
    None,
    Searxng,
    Tavily,
    Wikipedia,
    Brave,
    Serper,
    OpenAlex,
    Arxiv,
    HackerNews,
    StackExchange,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum SafeSearch {
    Off,
    Moderate,
    Strict,
}

impl SearchSettings {
    /// Someone who names a provider has chosen where queries go, so the defaults then stay out.
    pub fn providers(&self) -> Vec<ProviderName> {
        use ProviderName::*;
        if !self.search.is_empty() {
            return self.search.iter().copied().filter(|name| *name != None).collect();
        }
        let given = [
            (Searxng, self.searxng_url.is_some()),
            (Brave, self.brave_key.is_some()),
            (Serper, self.serper_key.is_some()),
            (Tavily, self.tavily_key.is_some()),
        ];
        let configured: Vec<_> = given.into_iter().filter_map(|(name, given)| given.then_some(name)).collect();
        if configured.is_empty() {
            vec![Tavily, Wikipedia, OpenAlex, Arxiv, HackerNews, StackExchange]
        } else {
            configured
        }
    }
}

fn provider(name: &str) -> Result<ProviderName, String> {
    ProviderName::from_str(name.trim(), true).map_err(|_| {
        let known = ProviderName::value_variants().iter().filter_map(ValueEnum::to_possible_value);
        format!("use {}", known.map(|value| value.get_name().to_owned()).collect::<Vec<_>>().join(", "))
    })
}

fn region(code: &str) -> Result<String, &'static str> {
    let is_code = code.len() == 2 && code.chars().all(|c| c.is_ascii_alphabetic());
    is_code.then(|| code.to_ascii_uppercase()).ok_or("use a country's two letters, such as DE")
}
