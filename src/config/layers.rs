//! Lays the environment and `ibid.toml` under the flags.

use std::path::{Path, PathBuf};

use clap::{Arg, Command};

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Gives every setting of `command` its environment variable, and the file's value as its default.
pub fn layered(command: Command) -> Result<Command, String> {
    let mut command = command.mut_args(with_variable);
    let early = command.clone().ignore_errors(true).try_get_matches().ok();
    let named = early.as_ref().and_then(|matches| matches.get_one::<PathBuf>("config")).cloned();
    let usual = [Some(PathBuf::from("ibid.toml")), dirs::config_dir().map(|folder| folder.join("ibid/ibid.toml"))];
    let Some(path) = named.or_else(|| usual.into_iter().flatten().find(|path| path.is_file())) else {
        return Ok(command);
    };

    let failed = |cause: String| format!("{}: {cause}", path.display());
    for (key, value) in read(&path).map_err(failed)? {
        let id = key.to_lowercase().replace('-', "_");
        if !command.get_arguments().any(|arg| arg.get_id() == id.as_str()) {
            return Err(failed(format!("there is no setting named `{key}`; `ibid --help` lists them")));
        }
        let value = as_text(&value);
        if !value.is_empty() {
            command = command.mut_arg(id, |arg| arg.default_value(value).hide_default_value(true));
        }
    }
    Ok(command)
}

fn with_variable(arg: Arg) -> Arg {
    let variable = format!("IBID_{}", arg.get_id().as_str().to_uppercase());
    // Compose files and shells leave a variable empty to mean that it is not set.
    let is_blank = std::env::var_os(&variable).is_some_and(|value| value.is_empty());
    let arg = arg.global(true).hide_env_values(true);
    if is_blank { arg } else { arg.env(variable) }
}

fn read(path: &Path) -> Result<toml::Table, String> {
    if path.metadata().map_err(|error| error.to_string())?.len() > MAX_FILE_BYTES {
        return Err("a settings file may be at most 1 MB".to_owned());
    }
    let bytes = std::fs::read(path).map_err(|error| error.to_string())?;
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(&bytes);
    if is_malformed {
        return Err("save the file as UTF-8".to_owned());
    }
    // The parser's own report quotes the line, which may hold a key.
    text.parse().map_err(|error: toml::de::Error| {
        let line = 1 + text.bytes().take(error.span().unwrap_or_default().start).filter(|&byte| byte == b'\n').count();
        format!("line {line}: {}", error.message())
    })
}

fn as_text(value: &toml::Value) -> String {
    match value {
        toml::Value::String(text) => text.clone(),
        toml::Value::Array(items) => items.iter().map(as_text).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
