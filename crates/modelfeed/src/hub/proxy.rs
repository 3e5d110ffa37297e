//! The proxy for a URL.
//!
//! ureq's own choice takes one variable for both schemes, and misses subdomains and networks in
//! `NO_PROXY`. That would send the requests for a mirror on the local network to the proxy.

use std::net::IpAddr;

use url::Url;

use super::settings::variable;

pub(super) fn for_url(url: &Url) -> Option<String> {
    let either_case = |name: &str| variable(&name.to_uppercase()).or(variable(name));
    let host = url.host_str()?.trim_matches(['[', ']']);
    if either_case("no_proxy").is_some_and(|list| is_listed(host, &list)) {
        return None;
    }
    either_case(&format!("{}_proxy", url.scheme())).or(either_case("all_proxy"))
}

/// The list has domains, addresses and networks, or `*`.
fn is_listed(host: &str, list: &str) -> bool {
    list.to_lowercase().split(',').map(str::trim).any(|entry| {
        let domain = entry.trim_start_matches(['*', '.']);
        entry == "*"
            || match host.parse() {
                Ok(address) => is_in_network(address, entry).unwrap_or(false),
                Err(_) => host == domain || host.ends_with(&format!(".{domain}")),
            }
    })
}

fn is_in_network(address: IpAddr, network: &str) -> Option<bool> {
    let (start, length) = network.split_once('/').unwrap_or((network, "128"));
    let shared_bits = match (address, start.parse().ok()?) {
        (address, start) if address == start => return Some(true),
        (IpAddr::V4(address), IpAddr::V4(start)) => {
            (address.to_bits() ^ start.to_bits()).leading_zeros()
        }
        (IpAddr::V6(address), IpAddr::V6(start)) => {
            (address.to_bits() ^ start.to_bits()).leading_zeros()
        }
        _ => return None,
    };
    Some(shared_bits >= length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    #[test]
    fn no_proxy_names_domains_addresses_and_networks() {
        for (host, list, expected) in [
            ("hub.corp.example", "localhost, Corp.example", true),
            ("corp.example", ".corp.example", true),
            ("notcorp.example", "corp.example,", false),
            ("10.1.2.3", "10.0.0.0/8", true),
            ("10.1.2.3", "10.0.0.0/16,10.1.2.4,2.3,::/0", false),
            ("::1", "::1", true),
            ("10.1.2.3", "*", true),
        ] {
            assert_eq!(super::is_listed(host, list), expected, "{host} in {list}");
        }
    }
}
