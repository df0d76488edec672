//! Keeps page fetches away from private addresses. Names are checked as they are resolved for the
//! connection itself, so an answer that changes between two lookups cannot get past.

use std::{
    net::{IpAddr, Ipv4Addr, SocketAddr},
    sync::{Arc, LazyLock},
};

use ipnet::IpNet;
use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::{Host, Url};

/// From IANA's registries of special-purpose addresses.
static RESERVED: LazyLock<Vec<IpNet>> = LazyLock::new(|| {
    "0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.0.0.0/24 192.0.2.0/24 \
     192.88.99.0/24 192.168.0.0/16 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24 224.0.0.0/3 \
     ::/3 4000::/2 8000::/1 2001::/23 2001:db8::/32 3fff::/20"
        .split(' ')
        .map(|network| network.parse().expect("a valid network"))
        .collect()
});

#[derive(Debug, thiserror::Error)]
#[error("a private address")]
pub struct PrivateAddress;

#[derive(Clone)]
pub struct Guard {
    allowed: Arc<[IpNet]>,
}

impl Guard {
    pub fn allowing(networks: &[IpNet]) -> Self {
        Self { allowed: networks.into() }
    }

    fn permits(&self, address: IpAddr) -> bool {
        is_public(address) || self.allowed.iter().any(|network| network.contains(&address.to_canonical()))
    }

    /// An address written as a number never reaches the resolver.
    pub fn check_literal(&self, url: &Url) -> Result<(), PrivateAddress> {
        literal(url).is_none_or(|address| self.permits(address)).then_some(()).ok_or(PrivateAddress)
    }

    /// Behind a proxy the connection is not ours, so the name is looked up beforehand.
    /// One that does not resolve here is left to the proxy.
    pub async fn check_name(&self, url: &Url) -> Result<(), PrivateAddress> {
        let Some(name) = url.domain() else { return Ok(()) };
        let mut found = tokio::net::lookup_host((name, 0)).await.into_iter().flatten();
        found.all(|socket| self.permits(socket.ip())).then_some(()).ok_or(PrivateAddress)
    }
}

impl Resolve for Guard {
    fn resolve(&self, name: Name) -> Resolving {
        let guard = self.clone();
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), 0)).await?;
            let permitted: Vec<SocketAddr> = found.filter(|socket| guard.permits(socket.ip())).collect();
            if permitted.is_empty() {
                return Err(PrivateAddress.into());
            }
            Ok(Box::new(permitted.into_iter()) as Addrs)
        })
    }
}

pub fn literal(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

pub fn is_public(address: IpAddr) -> bool {
    let joined = |high: u16, low: u16| IpAddr::V4(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)));
    // Mapped, NAT64 and 6to4 addresses lead to the IPv4 address inside them.
    let destination = match address {
        IpAddr::V6(v6) => match v6.segments() {
            [0, 0, 0, 0, 0, 0xffff, high, low] | [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
                joined(high, low)
            }
            _ => address,
        },
        IpAddr::V4(_) => address,
    };
    !RESERVED.iter().any(|network| network.contains(&destination))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn permitted(guard: &Guard, host: &str) -> bool {
        guard.check_literal(&format!("http://{host}/").parse().unwrap()).is_ok()
    }

    #[test]
    fn every_spelling_of_a_private_address_is_refused() {
        let guard = Guard::allowing(&[]);
        let private = "127.0.0.1 2130706433 0x7f.1 0177.0.0.1 0.0.0.0 10.1.2.3 172.31.0.1 192.168.1.1 169.254.169.254 100.100.100.200 \
            255.255.255.255 [::1] [::] [::ffff:10.0.0.1] [::7f00:1] [64:ff9b::a00:1] [2002:7f00:1::] [fe80::1] [fd00:ec2::254] [ff02::1]";
        for host in private.split(' ') {
            assert!(!permitted(&guard, host), "{host}");
        }
        for host in ["93.184.216.34", "172.32.0.1", "[2606:4700::1]", "[::ffff:8.8.8.8]", "[64:ff9b::808:808]"] {
            assert!(permitted(&guard, host), "{host}");
        }
    }

    #[test]
    fn an_allowed_network_opens_only_itself() {
        let guard = Guard::allowing(&["10.1.0.0/16".parse().unwrap()]);
        assert!(permitted(&guard, "10.1.2.3") && permitted(&guard, "[::ffff:10.1.2.3]"));
        assert!(!permitted(&guard, "10.2.0.1"));
    }
}
