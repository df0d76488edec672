//! The OpenAPI document, made from the handlers and their types.

use std::sync::LazyLock;

use serde_json::{Value, json};
use utoipa::OpenApi;

use super::{collections, projects, threads, watches};
use crate::domain::Problem;

#[derive(OpenApi)]
#[openapi(
    info(title = "ibid"),
    components(schemas(Problem)),
    paths(
        super::ask,
        super::plan,
        super::check,
        super::answer,
        super::events,
        super::repair,
        watches::recheck,
        super::stop,
        super::answer_now,
        threads::list,
        threads::show,
        threads::change,
        threads::delete,
        watches::list,
        watches::add,
        watches::check,
        watches::delete,
        projects::list,
        projects::create,
        projects::threads,
        projects::thread,
        projects::take_out,
        projects::export,
        collections::list,
        collections::create,
        collections::show,
        collections::change,
        collections::delete,
        collections::documents,
        collections::upload,
        collections::attach,
        collections::remove,
    )
)]
struct Api;

static DOCUMENT: LazyLock<Value> = LazyLock::new(|| {
    let mut document = json!(Api::openapi());
    add_twins(&mut document["paths"]);
    let refusal = json!({"type": "object", "required": ["error"], "properties": {"error": {"$ref": "#/components/schemas/Problem"}}});
    let paths = document["paths"].as_object_mut().into_iter().flat_map(|paths| paths.values_mut());
    for operation in paths.filter_map(Value::as_object_mut).flat_map(|methods| methods.values_mut()) {
        operation["tags"] = json!([]);
        // A stream's schema is that of each event.
        if let Some(schema) = operation.pointer_mut("/responses/200/content/text~1event-stream/schema") {
            *schema = json!({"type": "object", "description": "An event, with its `id`, its name in `event`, and JSON in `data`"});
        }
        operation["responses"]["default"] =
            json!({"description": "Refused", "content": {"application/json": {"schema": refusal}}});
    }
    document["components"]["securitySchemes"] = json!({"token": {"type": "http", "scheme": "bearer"}});
    // A token is needed only with sign-in.
    document["security"] = json!([{"token": []}, {}]);
    document
});

/// A project has each route of a collection.
fn add_twins(paths: &mut Value) {
    for (path, mut methods) in paths.as_object().cloned().unwrap_or_default() {
        let Some(rest) = path.strip_prefix("/collections/") else { continue };
        for operation in methods.as_object_mut().into_iter().flat_map(|methods| methods.values_mut()) {
            let [id, summary] = ["operationId", "summary"].map(|field| operation[field].as_str().unwrap_or_default());
            let id = format!("{}_project", id.trim_end_matches("_collection"));
            operation["summary"] = summary.replace("collection", "project").into();
            operation["operationId"] = id.into();
        }
        paths[format!("/projects/{rest}")] = methods;
    }
}

/// `base` is the server's path prefix.
pub fn document(base: &str) -> Value {
    let mut document = DOCUMENT.clone();
    document["servers"] = json!([{"url": format!("{base}/api/v1")}]);
    document
}
