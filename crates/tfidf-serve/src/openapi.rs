//! Generates the OpenAPI document from the request and response types.

use utoipa::{
    PartialSchema, ToSchema,
    openapi::{
        Components, Content, HttpMethod, InfoBuilder, Object, OpenApi, Ref, RefOr, Required,
        Response, ResponseBuilder, Schema,
        path::{OperationBuilder, ParameterBuilder, ParameterIn},
        request_body::RequestBodyBuilder,
        security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
    },
};

use crate::{Options, auth::Access, error::HttpError};

const JSON: &str = "application/json";

/// The error statuses of every endpoint.
const ACCESS_ERRORS: [(&str, &str); 4] = [
    ("400", "A header or a parameter is invalid, or over a limit."),
    ("401", "The token is missing or wrong."),
    ("403", "The Host header names another server."),
    ("500", "An internal error."),
];
/// The additional error statuses of the endpoints that run on a search thread.
const QUEUE_ERRORS: [(&str, &str); 5] = [
    ("404", "No document has the id."),
    ("408", "The body was not received in time."),
    ("413", "The body is too large."),
    ("503", "The queue or the budget for pending responses is full."),
    ("504", "The deadline was reached."),
];

/// What the document says about one endpoint.
pub struct EndpointSchema {
    pub path: &'static str,
    pub summary: &'static str,
    pub access: Access,
    /// The parameters of an endpoint that runs on a search thread.
    pub parameters: Option<Object>,
    pub response: ResponseSchema,
}

/// A response's content type and schema, with the named schemas that it refers to.
pub struct ResponseSchema {
    content_type: &'static str,
    schema: RefOr<Schema>,
    components: Vec<(String, RefOr<Schema>)>,
}

impl ResponseSchema {
    pub fn json<T: ToSchema>() -> Self {
        let mut components = vec![(T::name().into(), T::schema())];
        T::schemas(&mut components);
        Self { content_type: JSON, schema: Ref::from_schema_name(T::name()).into(), components }
    }

    pub fn text(content_type: &'static str) -> Self {
        Self { content_type, schema: String::schema(), components: Vec::new() }
    }

    fn to_response(&self, description: &str) -> Response {
        let content = Content::new(Some(self.schema.clone()));
        ResponseBuilder::new().description(description).content(self.content_type, content).build()
    }
}

/// The schema of the parameters `T`. Of `q` and `id`, it has only those in `required`.
pub fn describe_parameters<T: ToSchema>(required: &[&str]) -> Object {
    let RefOr::T(Schema::Object(mut object)) = T::schema() else { return Object::new() };
    object
        .properties
        .retain(|name, _| !["q", "id"].contains(&&**name) || required.contains(&&**name));
    object.required = required.iter().map(ToString::to_string).collect();
    object.description = None;
    for name in required {
        if let Some(RefOr::T(Schema::Object(property))) = object.properties.get_mut(*name) {
            property.schema_type = utoipa::openapi::Type::String.into();
        }
    }
    object
}

pub fn generate_document<'a>(
    endpoints: impl Iterator<Item = &'a EndpointSchema>,
    options: &Options,
) -> OpenApi {
    let info = InfoBuilder::new().title("tfidf").version(env!("CARGO_PKG_VERSION"));
    let mut document = OpenApi::new(info.build(), utoipa::openapi::Paths::new());
    let (mut components, error) = (Components::new(), ResponseSchema::json::<HttpError>());
    components.schemas.extend(error.components.clone());
    components
        .add_security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));

    for endpoint in endpoints {
        let response = &endpoint.response;
        components.schemas.extend(response.components.clone());
        let create_operation = |method: &str| {
            let mut operation = OperationBuilder::new()
                .operation_id(Some(format!("{method}{}", endpoint.path.replace('/', "_"))))
                .summary(Some(endpoint.summary))
                .response("200", response.to_response(endpoint.summary));
            let queue_errors = QUEUE_ERRORS.iter().filter(|_| endpoint.parameters.is_some());
            for (status, description) in ACCESS_ERRORS.iter().chain(queue_errors) {
                operation = operation.response(*status, error.to_response(description));
            }
            if endpoint.access.list_tokens(options).next().is_some() {
                operation = operation.security(SecurityRequirement::new("token", [""; 0]));
            }
            operation
        };

        let mut get = create_operation("get");
        if let Some(object) = &endpoint.parameters {
            for (name, schema) in &object.properties {
                let is_required = object.required.contains(name);
                let parameter = ParameterBuilder::new()
                    .name(name)
                    .parameter_in(ParameterIn::Query)
                    .required(if is_required { Required::True } else { Required::False })
                    .schema(Some(schema.clone()));
                get = get.parameter(parameter);
            }
            let body = RequestBodyBuilder::new()
                .required(Some(Required::True))
                .content(JSON, Content::new(Some(Schema::Object(object.clone()))));
            let post = create_operation("post").request_body(Some(body.build()));
            document.paths.add_path_operation(endpoint.path, vec![HttpMethod::Post], post);
        }
        document.paths.add_path_operation(endpoint.path, vec![HttpMethod::Get], get);
    }
    document.components = Some(components);
    document
}
