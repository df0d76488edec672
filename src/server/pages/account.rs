//! A user's tokens, password and data, and the administrator's page.

use serde::Deserialize;

use super::{Page, Visit, html};
use crate::{
    app::{self, Refused},
    config::Auth,
    domain::{Focus, User},
    metrics,
    server::{
        auth::{self, Client},
        body::Filled,
        download,
    },
    ui::pages::{
        self,
        account::{self, Done, Own},
        admin::{self, Person},
    },
};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Fields {
    name: String,
    old: String,
    new: String,
    repeat: Option<String>,
    changed: Option<String>,
    confirm: String,
    account: Option<String>,
}

impl Visit {
    pub(super) async fn account(&self, done: Option<Done>) -> Page {
        let auth = self.app.settings.auth.auth;
        let own = Own {
            name: (auth != Auth::None).then(|| self.user.name.clone()),
            groups: self.app.accounts.groups(&self.user).await?,
            is_admin: self.user.is_admin,
            has_password: auth == Auth::Local,
            has_session: matches!(auth, Auth::Local | Auth::Oidc),
            tokens: self.app.accounts.tokens(&self.user).await?,
            done,
        };
        html(account::page(&self.framed().await?, &own))
    }

    fn signed_in(&self) -> Result<&User, Refused> {
        self.app.settings.auth.has_sign_in().then_some(&self.user).ok_or(Refused::NotFound("account"))
    }
}

pub async fn show(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    visit.account(fields.changed.map(|_| Done::ChangedPassword)).await
}

pub async fn add_token(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    visit.account(Some(Done::MadeToken(visit.app.accounts.add_token(visit.signed_in()?, &fields.name).await?))).await
}

pub async fn revoke_token(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    visit.app.accounts.revoke(visit.signed_in()?, &fields.name).await?;
    visit.redirect("/account")
}

pub async fn change_password(visit: Visit, Client(from): Client, Filled(fields): Filled<Fields>) -> Page {
    if fields.repeat.is_some_and(|repeat| repeat != fields.new) {
        return Err(Refused::invalid("invalid_password", "The two new passwords differ. Type them again.").into());
    }
    let user = match visit.app.accounts.user_with_password(&visit.signed_in()?.name, &fields.old, from).await {
        Err(Refused::Unauthenticated(_)) => Err(Refused::Unauthenticated("The present password is wrong. Try again.")),
        user => user,
    };
    visit.app.accounts.set_password(&user?, &fields.new).await?;
    auth::start_session(&visit.app, &visit.site, &visit.user, "/account?changed").await
}

pub async fn export(visit: Visit) -> Page {
    let file = visit.app.personal_data.archive(&visit.user, &visit.site.url).await?;
    Ok(download::of_file("ibid-data.zip", "application/zip", file))
}

pub async fn erase(visit: Visit, Filled(fields): Filled<Fields>) -> Page {
    if !fields.confirm.trim().eq_ignore_ascii_case("delete") {
        return Err(Refused::invalid("invalid_request", "Nothing was deleted. Type “delete” to confirm.").into());
    }
    visit.app.personal_data.erase(&visit.user, fields.account.is_some() && visit.signed_in().is_ok()).await?;
    html(pages::problem(&visit.framed().await?, "Deleted", "Your data has been deleted.".to_owned()))
}

pub async fn admin(visit: Visit) -> Page {
    let (people, in_use) = (visit.app.accounts.overview(&visit.user).await?, visit.app.pipeline.providers());
    let row = |app::Person { account, groups, today, month }| Person {
        user: account.user,
        is_disabled: account.is_disabled,
        groups,
        today,
        month,
    };
    let people: Vec<Person> = people.into_iter().map(row).collect();
    let mut names: Vec<String> =
        Focus::ALL.into_iter().flat_map(|focus| in_use.searcher.names(focus)).map(str::to_owned).collect();
    names.sort();
    names.dedup();
    let providers: Vec<_> =
        names.into_iter().chain(in_use.model_names()).map(|name| (metrics::health_of(&name), name)).collect();
    html(admin::page(&visit.framed().await?, &people, &providers))
}
