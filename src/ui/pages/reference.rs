//! The API's reference, made from its OpenAPI document.

use leptos::prelude::*;
use serde_json::Value;

use super::{Html, Site, ToHtml, public_page};

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn words(value: &Value) -> String {
    value.as_str().unwrap_or_default().replace('\n', " ")
}

pub fn page(site: &Site, document: &Value) -> String {
    public_page(site, "API", || {
        let operations = entries(&document["paths"])
            .flat_map(|(path, methods)| entries(methods).map(move |(method, about)| operation(path, method, about)));
        let schemas = entries(&document["components"]["schemas"]).map(|(name, schema)| {
            view! { <h3 id=name.clone()>{name.clone()}</h3><p>{words(&schema["description"])}</p>{fields(schema)} }
                .html()
        });
        view! {
            <div class="prose reference">
                <p>
                    "Paths are under "<code>{words(&document["servers"][0]["url"])}</code>". With sign-in, send a token as "
                    <code>"Authorization: Bearer"</code>". A refusal is "<code>"{\"error\": {\"code\", \"message\"}}"</code>". See also the "
                    <a href=format!("{}/api/openapi.json", site.base)>"OpenAPI document"</a>"."
                </p>
                <h2>"Routes"</h2>
                {operations.collect::<Vec<_>>()}
                <h2>"Objects"</h2>
                {schemas.collect::<Vec<_>>()}
            </div>
        }
        .html()
    })
}

fn operation(path: &str, method: &str, about: &Value) -> Html {
    let line = |label: String, schema: &Value, note: String| {
        view! { <li>{label}": "{kind(schema)}" "<span class="hint">{note}</span></li> }.html()
    };
    let parameters = items(&about["parameters"])
        .filter(|each| each["in"] != "path")
        .map(|each| line(words(&each["name"]), &each["schema"], words(&each["description"])));
    let takes = entries(&about["requestBody"]["content"])
        .map(|(media, body)| line(format!("Takes {media}"), &body["schema"], String::new()));
    let gives = entries(&about["responses"])
        .filter(|(status, _)| *status != "default")
        .flat_map(|(_, response)| entries(&response["content"]));
    let lines = parameters
        .chain(takes)
        .chain(gives.map(|(media, body)| line(format!("Gives {media}"), &body["schema"], String::new())));
    view! {
        <h3><code>{format!("{} {path}", method.to_uppercase())}</code></h3>
        <p>{words(&about["summary"])}". "{words(&about["description"])}</p>
        <ul>{lines.collect::<Vec<_>>()}</ul>
    }
    .html()
}

/// Those of an object, or of all the objects that it is made of.
fn fields(schema: &Value) -> Html {
    let parts = items(&schema["allOf"]).chain([schema]).filter(|part| part["allOf"].is_null()).map(|part| {
        let field = |(name, field): (&String, &Value)| {
            let note = [field]
                .into_iter()
                .chain(items(&field["oneOf"]))
                .map(|each| words(&each["description"]))
                .collect::<String>();
            view! { <li><code>{name.clone()}</code>" "{kind(field)}" "<span class="hint">{note}</span></li> }.html()
        };
        match part["properties"].is_object() {
            true => entries(&part["properties"]).map(field).collect::<Vec<_>>().html(),
            false => view! { <li>{kind(part)}</li> }.html(),
        }
    });
    view! { <ul>{parts.collect::<Vec<_>>()}</ul> }.html()
}

fn kind(schema: &Value) -> Html {
    if let Some((_, name)) = schema["$ref"].as_str().and_then(|reference| reference.rsplit_once('/')) {
        return view! { <a href=format!("#{name}")>{name.to_owned()}</a> }.html();
    }
    if !schema["items"].is_null() {
        return ("list of ", kind(&schema["items"])).html();
    }
    let plain = items(&schema["enum"]).chain(items(&schema["type"])).map(|each| words(each).html());
    let mut choices: Vec<Html> = items(&schema["oneOf"]).map(kind).chain(plain).collect();
    choices.extend(choices.is_empty().then(|| words(&schema["type"]).html()));
    choices
        .into_iter()
        .enumerate()
        .map(|(at, choice)| (if at == 0 { "" } else { " or " }, choice))
        .collect::<Vec<_>>()
        .html()
}
