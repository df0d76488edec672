//! Lists of sites to keep to and to keep out.

use url::Url;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct DomainFilter {
    /// Empty means every site.
    pub include: Vec<String>,
    pub exclude: Vec<String>,
}

impl DomainFilter {
    pub fn permits(&self, url: &Url) -> bool {
        let host = url.host_str().unwrap_or_default().trim_end_matches('.');
        let covers = |domain: &String| match host.strip_suffix(domain.as_str()) {
            Some(rest) => rest.is_empty() || (rest.ends_with('.') && url.domain().is_some()),
            None => false,
        };
        (self.include.is_empty() || self.include.iter().any(covers)) && !self.exclude.iter().any(covers)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_covers_its_subdomains_and_no_lookalike() {
        let filter = DomainFilter {
            include: vec!["example.org".into(), "10.0.0.1".into()],
            exclude: vec!["ads.example.org".into()],
        };
        let permits = |host: &str| filter.permits(&format!("https://{host}/").parse().unwrap());
        assert!(["example.org", "docs.example.org", "EXAMPLE.org.", "10.0.0.1:8080"].into_iter().all(permits));
        assert!(
            !["badexample.org", "example.org.test", "x.ads.example.org", "110.0.0.1", "example.org@other.test"]
                .into_iter()
                .any(permits)
        );
    }
}
