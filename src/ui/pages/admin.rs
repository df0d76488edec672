//! The administrator's page.

use leptos::prelude::*;

use super::{Html, Site, ToHtml, moment, plain_page};
use crate::{
    domain::{Spending, User},
    metrics::Health,
};

pub struct Person {
    pub user: User,
    pub groups: Vec<String>,
    pub is_disabled: bool,
    pub today: Spending,
    pub month: Spending,
}

pub fn page(site: &Site, people: &[Person], providers: &[(Health, String)]) -> String {
    plain_page(site, "Administration", || {
        let headings = ["User", "Questions today", "Tokens today", "Questions in 30 days", "Tokens in 30 days"];
        view! {
            <section class="part">
                <h2>"People"</h2>
                {table(&headings, people.iter().map(person).collect())}
                <p class="hint">"Tokens are the chat model's, as ibid estimates them. Manage accounts with "<code>"ibid user"</code>"."</p>
            </section>
            <section class="part">
                <h2>"Providers"</h2>
                {table(&["Provider", "Successes", "Failures", "Last call"], providers.iter().map(provider).collect())}
                <p class="hint">"As this process has seen them since it started."</p>
            </section>
        }
        .html()
    })
}

fn table(headings: &[&'static str], rows: Vec<Html>) -> Html {
    let headings: Vec<_> = headings.iter().map(|heading| view! { <th>{*heading}</th> }).collect();
    view! { <div class="prose"><table tabindex="0"><thead><tr>{headings}</tr></thead><tbody>{rows}</tbody></table></div> }.html()
}

fn person(person: &Person) -> Html {
    let marks = [(person.user.is_admin, "administrator"), (person.is_disabled, "disabled")]
        .into_iter()
        .filter_map(|(is, mark)| is.then_some(mark));
    let about = marks.chain(person.groups.iter().map(String::as_str)).collect::<Vec<_>>().join(", ");
    let figures = [person.today.questions, person.today.tokens, person.month.questions, person.month.tokens]
        .map(|figure| view! { <td>{figure}</td> });
    view! { <tr><td>{person.user.name.clone()}<div class="byline">{about}</div></td>{figures}</tr> }.html()
}

fn provider((health, name): &(Health, String)) -> Html {
    let last = match health.last.clone() {
        Some((time, Some(failure))) => {
            view! { <span class="failed">"Failed"</span>", "{moment(time)}<div class="byline">{failure}</div> }.html()
        }
        Some((time, None)) => view! { "Worked, "{moment(time)} }.html(),
        None => "Not asked yet".html(),
    };
    view! { <tr><td>{name.clone()}</td><td>{health.successes}</td><td>{health.failures}</td><td>{last}</td></tr> }
        .html()
}
