//! `ibid user`: accounts and their tokens.

use std::{io::IsTerminal, process::ExitCode};

use clap::{Subcommand, builder::BoolishValueParser};

use super::{Failure, Outcome};
use crate::app::{App, Person, Refused};

#[derive(Subcommand)]
pub enum Command {
    /// List the accounts
    List,
    /// Add a local account. The first is an administrator. The password is asked for, or read from standard input
    Add {
        name: String,
        #[arg(long)]
        admin: bool,
        #[arg(long, value_delimiter = ',')]
        groups: Vec<String>,
    },
    /// Set a new password, and end the account's sessions
    Password { name: String },
    /// Change an account
    Set {
        name: String,
        #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
        admin: Option<bool>,
        #[arg(long, value_name = "BOOL", value_parser = BoolishValueParser::new())]
        disabled: Option<bool>,
        /// Replaces its groups
        #[arg(long, value_delimiter = ',')]
        groups: Option<Vec<String>>,
    },
    /// Print a new API token for an account
    Token { name: String, token_name: String },
    /// Revoke an API token
    Revoke { name: String, token_name: String },
    /// Give one account all that another has, and delete the other, as after a change of sign-in
    Join {
        /// The account that goes
        from: String,
        /// The one with which the person signs in now
        into: String,
    },
    /// Delete an account, with all its data
    Remove { name: String },
}

fn password() -> Result<String, Failure> {
    if !std::io::stdin().is_terminal() {
        let line = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
        return Ok(line.trim_start_matches('\u{feff}').to_owned());
    }
    let password = rpassword::prompt_password("Password: ")?;
    let is_repeated = rpassword::prompt_password("Again: ")? == password;
    is_repeated.then_some(password).ok_or_else(|| Failure::Usage("the two passwords differ. Try again".to_owned()))
}

pub async fn run(app: &App, command: Command) -> Outcome {
    let user = async |name: &str| app.accounts.named(name).await.map(|account| account.user);
    match command {
        Command::List => {
            for Person { account, groups, .. } in app.accounts.all().await? {
                let marks = [(account.user.is_admin, " (administrator)"), (account.is_disabled, " (disabled)")];
                let marks: String = marks.into_iter().filter_map(|(is, mark)| is.then_some(mark)).collect();
                println!("{}", format!("{}{marks} {}", account.user.name, groups.join(",")).trim_end());
            }
        }
        Command::Add { name, admin, groups } => {
            let (is_first, user) =
                (!app.accounts.has_an_admin().await?, app.accounts.add_user(&name, &password()?).await?.user);
            app.accounts.set_standing(&user, admin || is_first, false).await?;
            app.accounts.set_groups(&user, &groups).await?;
            if is_first {
                eprintln!("{} is the first administrator, and now owns whatever was stored before.", user.name);
            }
        }
        Command::Password { name } => app.accounts.set_password(&user(&name).await?, &password()?).await?,
        Command::Set { name, admin, disabled, groups } => {
            let account = app.accounts.named(&name).await?;
            app.accounts
                .set_standing(
                    &account.user,
                    admin.unwrap_or(account.user.is_admin),
                    disabled.unwrap_or(account.is_disabled),
                )
                .await?;
            if let Some(groups) = groups {
                app.accounts.set_groups(&account.user, &groups).await?;
            }
        }
        Command::Token { name, token_name } => {
            println!("{}", app.accounts.add_token(&user(&name).await?, &token_name).await?)
        }
        Command::Revoke { name, token_name } => app
            .accounts
            .revoke(&user(&name).await?, &token_name)
            .await?
            .then_some(())
            .ok_or(Refused::NotFound("token"))?,
        Command::Join { from, into } => {
            eprintln!("{} now has all that both had.", app.accounts.join(&from, &into).await?.user.name)
        }
        Command::Remove { name } => app.personal_data.erase(&user(&name).await?, true).await?,
    }
    Ok(ExitCode::SUCCESS)
}
