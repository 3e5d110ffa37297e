//! The media source for an [`Encoder`], which needs it in its own hands to fingerprint pictures.

use std::path::{Path, PathBuf};

use clap::{ArgMatches, Command};
use modelfeed::{LocalMedia, Processor, dataset::Encoder};

use crate::refusal::{Naming, Result};

/// A second reading of the media flags that `ChatArgs` defines and keeps to itself.
pub struct MediaFlags(ArgMatches);

impl MediaFlags {
    pub fn encoder(&self, processor: &Processor, model: PathBuf, base: &Path) -> Result<Encoder> {
        let flags = &self.0;
        let files = match flags.get_one::<PathBuf>("media_root") {
            Some(root) if flags.get_flag("unconfined") => LocalMedia::unconfined(root),
            Some(root) => LocalMedia::confined(root).naming(root.display())?,
            None => LocalMedia::unconfined(base),
        };
        #[cfg(feature = "fetch")]
        if flags.get_flag("fetch") {
            let mut fetch = modelfeed::Fetch::default().or(files);
            if flags.get_flag("fetch_private") {
                fetch = fetch.with_address_rule(|_| true);
            }
            if let Some(&seconds) = flags.get_one::<u32>("fetch_timeout") {
                fetch = fetch.with_timeout(std::time::Duration::from_secs(seconds.into()));
            }
            return Ok(Encoder::new(processor, model, fetch));
        }
        Ok(Encoder::new(processor, model, files))
    }
}

impl clap::FromArgMatches for MediaFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0.clone_from(matches);
        Ok(())
    }
}

impl clap::Args for MediaFlags {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
