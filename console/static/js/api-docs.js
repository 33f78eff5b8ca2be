const root = document.getElementById("swagger");

SwaggerUIBundle({ domNode: root, url: root.dataset.schema, deepLinking: true, validatorUrl: null });
