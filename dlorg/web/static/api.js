// Without `validatorUrl: null`, Swagger UI would send our address to its makers' validator.
SwaggerUIBundle({ url: "openapi.json", dom_id: "#api", validatorUrl: null, defaultModelsExpandDepth: 0 });
