//! The corn yield model: a schema read from its config files.

use std::{fs, io::ErrorKind, path::Path};

use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value as Json};

use crate::{Error, Field, Schema, format::utf8};

const TOKENIZER_CONFIG: &str = "tokenizer_config.json";
const CONFIG: &str = "config.json";
const DEFAULT_WEEKS: usize = 52;
const DEFAULT_CUTOFFS: [i64; 9] = [20, 24, 28, 32, 36, 40, 44, 48, 52];

/// The corn yield model, which takes weekly weather, soil properties, a crop and a cutoff week.
///
/// | Key | Tensor | Type and shape |
/// |---|---|---|
/// | `weather` | `weather` | `f32` `[records, K, weather_vars]` |
/// | `soil` | `soil` | `f32` `[records, soil_vars]` |
/// | `crop`, optional | `crop_id` | `i64` `[records]` |
/// | `cutoff`, optional | `horizon_idx` | `i64` `[records]`, the cutoff itself |
#[derive(Debug, Clone)]
pub struct YieldModel {
    schema: Schema,
    config: Config,
}

impl YieldModel {
    /// The files of a model folder that are read. One of the two is enough.
    pub const FILES: [&str; 2] = [TOKENIZER_CONFIG, CONFIG];

    /// The tokens and their ids, for pipelines that expect a tokenizer to have a vocabulary.
    pub const VOCABULARY: [(&str, u32); 2] = [("[PAD]", 0), ("[UNK]", 1)];

    /// Whether `folder` holds this model, going by its `model_type`, its `tokenizer_class` or
    /// its having `weather_vars`.
    pub fn is_in(folder: impl AsRef<Path>) -> bool {
        let configs = Self::FILES
            .into_iter()
            .flat_map(|file| Config::read(folder.as_ref(), file));
        configs.map(|config| config.settings).any(|settings| {
            let says = |key, value| settings.get(key).and_then(Json::as_str) == Some(value);
            says("model_type", "yield-weather-soil")
                || says("tokenizer_class", "YieldTokenizer")
                || settings.contains_key("weather_vars")
        })
    }

    /// Loads a model folder. Each setting comes from `tokenizer_config.json`, else `config.json`.
    ///
    /// # Errors
    /// If a file is unreadable, or a setting is missing or unusable.
    pub fn from_path(folder: impl AsRef<Path>) -> Result<Self, Error> {
        let folder = folder.as_ref();
        fs::metadata(folder).map_err(|error| unreadable(folder, error))?;
        Self::new(
            Config::read(folder, TOKENIZER_CONFIG)?,
            Config::read(folder, CONFIG)?,
        )
    }

    /// Loads the model from the contents of its `tokenizer_config.json` and `config.json`.
    ///
    /// # Errors
    /// As [`from_path`](Self::from_path).
    pub fn from_configs(
        tokenizer_config: Option<&[u8]>,
        config: Option<&[u8]>,
    ) -> Result<Self, Error> {
        let parse = |file, json| Config::parse(Path::new(""), file, json);
        Self::new(
            parse(TOKENIZER_CONFIG, tokenizer_config)?,
            parse(CONFIG, config)?,
        )
    }

    /// The schema that leaves values as they are, which is what the model takes.
    pub fn schema(&self) -> Schema {
        self.schema.clone()
    }

    /// The schema that also normalises, for runtimes without the model's own wrapper.
    ///
    /// # Errors
    /// If `config.json` lacks a usable `w_mean`, `w_std`, `s_mean` or `s_std`, or lists other
    /// variables than the tokenizer's, so that the statistics would go to the wrong ones.
    pub fn normalizing_schema(&self) -> Result<Schema, Error> {
        let mut fields = self.schema.fields.clone();
        let keys = [
            ["weather_vars", "w_mean", "w_std"],
            ["soil_vars", "s_mean", "s_std"],
        ];
        for (field, [key, mean, std]) in fields.iter_mut().zip(keys) {
            let variables = field.variables();
            if self
                .config
                .get::<Vec<String>>(key)?
                .is_some_and(|listed| listed != variables)
            {
                let reason = format!(
                    "differs between {TOKENIZER_CONFIG} and {CONFIG}, so {mean} and {std} do not fit"
                );
                return Err(Error::Setting { key, reason });
            }
            let statistic = |key| self.config.statistic(key, variables.len());
            *field = field
                .clone()
                .with_normalization(statistic(mean)?, statistic(std)?);
        }
        Schema::new(fields)
    }

    fn new(tokenizer: Config, config: Config) -> Result<Self, Error> {
        let source = |key| {
            if tokenizer.has(key) {
                &tokenizer
            } else {
                &config
            }
        };
        let variables = |key| {
            let reason = format!("is in neither {TOKENIZER_CONFIG} nor {CONFIG}");
            source(key)
                .get::<Vec<String>>(key)?
                .ok_or(Error::Setting { key, reason })
        };
        let weeks = source("K").get("K")?.unwrap_or(DEFAULT_WEEKS);
        let cutoffs = source("eval_cutoffs").get("eval_cutoffs")?;
        let cutoffs: Vec<i64> = cutoffs.unwrap_or_else(|| DEFAULT_CUTOFFS.into());
        let latest = cutoffs.iter().max().copied();
        let schema = Schema::new([
            Field::series("weather", variables("weather_vars")?, weeks),
            Field::scalars("soil", variables("soil_vars")?),
            Field::category("crop", [("corn", 0), ("maize", 0)])
                .with_default("corn")
                .with_tensor_name("crop_id"),
            Field::integer("cutoff", cutoffs)
                .with_default(latest)
                .with_tensor_name("horizon_idx"),
        ])?;
        Ok(Self { schema, config })
    }
}

/// One config file. An absent file has no settings, and a `null` setting is absent.
#[derive(Debug, Clone)]
struct Config {
    file: &'static str,
    settings: Map<String, Json>,
}

impl Config {
    fn read(folder: &Path, file: &'static str) -> Result<Self, Error> {
        match fs::read(folder.join(file)) {
            Ok(json) => Self::parse(folder, file, Some(&json)),
            Err(error) if error.kind() == ErrorKind::NotFound => Self::parse(folder, file, None),
            Err(error) => Err(unreadable(&folder.join(file), error)),
        }
    }

    fn parse(folder: &Path, file: &'static str, json: Option<&[u8]>) -> Result<Self, Error> {
        let settings = serde_json::from_reader(utf8(json.unwrap_or(b"{}"))).map_err(|error| {
            unreadable(&folder.join(file), format!("not a JSON object: {error}"))
        })?;
        Ok(Self { file, settings })
    }

    fn has(&self, key: &str) -> bool {
        self.settings.get(key).is_some_and(|value| !value.is_null())
    }

    fn get<T: DeserializeOwned>(&self, key: &'static str) -> Result<Option<T>, Error> {
        Option::deserialize(self.settings.get(key).unwrap_or(&Json::Null))
            .map_err(|error| self.refuse(key, format!("is unusable: {error}")))
    }

    fn statistic(&self, key: &'static str, variables: usize) -> Result<Vec<f32>, Error> {
        match self.get::<Vec<f32>>(key)? {
            Some(values) if values.len() == variables => Ok(values),
            Some(values) => Err(self.refuse(
                key,
                format!("has {} values for {variables} variables", values.len()),
            )),
            None => Err(self.refuse(key, "is missing, and normalising needs it".to_owned())),
        }
    }

    fn refuse(&self, key: &'static str, reason: String) -> Error {
        Error::Setting {
            key,
            reason: format!("in {} {reason}", self.file),
        }
    }
}

fn unreadable(path: &Path, reason: impl ToString) -> Error {
    Error::ConfigFile {
        path: path.to_owned(),
        reason: reason.to_string(),
    }
}
