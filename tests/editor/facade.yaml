facade: 1
name: shop
version: 1.0.0
include: [tools/*.yaml]
upstreams:
  erp: { url: "https://erp.example", openapi: erp.yaml }
