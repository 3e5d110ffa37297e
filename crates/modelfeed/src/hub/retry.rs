//! Which failures are worth another try, and after how long.

use std::time::Duration;

use ureq::http::{HeaderMap, StatusCode, header::RETRY_AFTER};

use super::{Fault, client::header, wait::Waiter};
use crate::HubProblem;

const MAX_RETRIES: u32 = 5;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Patience {
    /// For when the cache has a whole copy to fall back on.
    OneTry,
    /// For a copy that may lack files: it is worth waiting for a server, but not for a network.
    WhileBusy,
    Retries,
}

/// How one try failed.
pub(super) enum Setback {
    /// The server cannot answer now. It may say for how many seconds.
    Busy {
        status: StatusCode,
        seconds: Option<u64>,
    },
    /// The connection failed, stalled or was cut. A try that came further than any before it
    /// starts the count of retries again.
    Broken { reason: String, came_further: bool },
    /// Another try would fail too.
    Final(Fault),
}

impl From<Fault> for Setback {
    fn from(fault: Fault) -> Self {
        Self::Final(fault)
    }
}

impl Setback {
    /// The setback that an answer stands for, if the server is busy.
    pub fn of_answer(status: StatusCode, headers: &HeaderMap) -> Option<Self> {
        // Such as `"resolvers";r=0;t=55`, with the requests that remain and the time to the reset.
        let quota = |key| {
            let mut items = header(headers, "ratelimit")?.split([';', ',']);
            let value = items.find_map(|it| it.split_once('=').filter(|it| it.0.trim() == key))?;
            value.1.trim().parse::<u64>().ok()
        };
        let reset = quota("t").filter(|_| status == 429 && quota("r") == Some(0));
        let seconds = reset.or_else(|| header(headers, RETRY_AFTER.as_str())?.parse().ok());
        matches!(status.as_u16(), 408 | 429 | 500 | 502..=504)
            .then_some(Self::Busy { status, seconds })
    }

    /// The pause after `retries` earlier ones.
    fn pause(&self, retries: u32) -> Duration {
        Duration::from_secs(match self {
            Self::Busy {
                seconds: Some(seconds),
                ..
            } => seconds.saturating_add(1),
            Self::Busy { .. } => 1 << retries.min(3),
            _ => 1,
        })
    }
}

/// Repeats `attempt` to get the file `about`, until it succeeds or patience runs out.
pub(super) fn persist<T>(
    about: &str,
    patience: Patience,
    waiter: &Waiter,
    mut attempt: impl FnMut() -> Result<T, Setback>,
) -> Result<T, Fault> {
    let mut retries = 0;
    loop {
        let setback = match attempt() {
            Ok(done) => return Ok(done),
            Err(setback) => setback,
        };
        let pause = setback.pause(retries);
        let may_retry = match patience {
            Patience::OneTry => false,
            Patience::WhileBusy => matches!(setback, Setback::Busy { .. }),
            Patience::Retries => true,
        };
        let reason = match setback {
            Setback::Final(fault) => return Err(fault),
            Setback::Busy { status, .. } => format!("the server answered {status}"),
            Setback::Broken {
                reason,
                came_further,
            } => {
                retries = if came_further { 0 } else { retries };
                reason
            }
        };
        if !may_retry || retries == MAX_RETRIES {
            let reason = format!("{about}: {reason}");
            return Err(Fault::Hub(HubProblem::Unreachable { reason }));
        }
        waiter.sleep(pause)?;
        retries += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pauses_are_those_of_python() {
        let (doubling, spent) = ([1, 2, 4, 8, 8], r#""api"; r=0; t=55"#);
        for (status, headers, expected) in [
            (503, vec![], Some(doubling)),
            (408, vec![("retry-after", "7")], Some([8; 5])),
            (
                429,
                vec![("retry-after", "Fri, 1 Jan 2027")],
                Some(doubling),
            ),
            (
                429,
                vec![("ratelimit", spent), ("retry-after", "7")],
                Some([56; 5]),
            ),
            (
                429,
                vec![("ratelimit", r#""api";r=3;t=55"#)],
                Some(doubling),
            ),
            (500, vec![("ratelimit", spent)], Some(doubling)),
            (501, vec![], None),
            (404, vec![("retry-after", "7")], None),
        ] {
            let parsed = |it: &(&str, &str)| (it.0.parse().unwrap(), it.1.parse().unwrap());
            let map = headers.iter().map(parsed).collect();
            let setback = Setback::of_answer(status.try_into().unwrap(), &map);
            let pauses = setback.map(|it| [0, 1, 2, 3, 4].map(|n| it.pause(n).as_secs()));
            assert_eq!(pauses, expected, "{status} {headers:?}");
        }
    }
}
