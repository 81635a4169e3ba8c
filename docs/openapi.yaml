openapi: 3.0.3
info:
  title: gslbd admin API
  version: "1"
  description: >-
    Times are RFC 3339, in UTC. Fields that end in _s are seconds. Later releases may add fields.
    api.md describes access, retries and limits.
servers:
  - url: http://127.0.0.1:8053
security:
  - token: []

paths:
  /:
    get:
      summary: The status page
      security: []
      responses:
        "200": {description: The page, content: {text/html: {}}}
  /healthz:
    get:
      summary: Liveness
      security: []
      responses:
        "200": {description: The process is running, content: {text/plain: {}}}
  /readyz:
    get:
      summary: Readiness, which never depends on the health of the regions
      security: []
      responses:
        "200": {description: Queries are being answered, content: {text/plain: {}}}
        "503": {description: The first round of probes is not over, content: {text/plain: {}}}
  /metrics:
    get:
      summary: Prometheus metrics
      responses:
        "200": {description: Text format 0.0.4, content: {text/plain: {}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/status:
    get:
      summary: What the server believes
      responses:
        "200":
          description: The state that answers are using
          content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/explain:
    get:
      summary: Why a client gets its answer
      parameters:
        - {name: name, in: query, required: true, schema: {type: string}}
        - {name: client, in: query, description: An address or subnet, schema: {type: string}}
        - {name: type, in: query, schema: {type: string, default: A}}
        - {name: resolver, in: query, description: An address, schema: {type: string}}
      responses:
        "200":
          description: The reply and its reasons, whatever its rcode
          content: {application/json: {schema: {$ref: "#/components/schemas/Explanation"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/whatif:
    get:
      summary: Where traffic would go if regions were lost
      parameters:
        - name: lose
          in: query
          required: true
          description: Regions, separated by commas
          schema: {type: string}
      responses:
        "200":
          description: The forecast
          content: {application/json: {schema: {$ref: "#/components/schemas/WhatIf"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/history:
    get:
      summary: Who changed what, and changes of health and load
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 20000, default: 100}}
        - {name: since, in: query, description: A time or a duration such as 2h, schema: {type: string}}
        - {name: region, in: query, schema: {type: string}}
      responses:
        "200":
          description: Newest first
          content:
            application/json:
              schema:
                type: object
                required: [history]
                properties:
                  history: {type: array, items: {$ref: "#/components/schemas/HistoryEntry"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/countries:
    get:
      summary: This nameserver's steered answers of the last five minutes by country, from a sample
      responses:
        "200":
          description: The largest first
          content: {application/json: {schema: {$ref: "#/components/schemas/Countries"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/token:
    get:
      summary: What the request's token may do
      responses:
        "200":
          description: On loopback, a request with no token or a wrong one has no name and no rights
          content:
            application/json:
              schema:
                type: object
                required: [name, can, names]
                properties:
                  name: {type: string, nullable: true}
                  can: {type: array, items: {type: string}}
                  names: {type: array, items: {type: string}, description: "Patterns; empty for every name"}
        default: {$ref: "#/components/responses/Error"}
  /v1/drains:
    get:
      summary: The drains in force or scheduled
      responses:
        "200":
          description: Oldest first
          content:
            application/json:
              schema:
                type: object
                required: [drains]
                properties:
                  drains: {type: array, items: {$ref: "#/components/schemas/Drain"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Add a drain
      parameters:
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/DrainOrder"}}}
      responses:
        "200":
          description: Of a dry run, the drain that would be added, with its forecast
          content: {application/json: {schema: {$ref: "#/components/schemas/Drain"}}}
        "201":
          description: The drain is stored and in the answers
          content: {application/json: {schema: {$ref: "#/components/schemas/Drain"}}}
        "409":
          description: Refused as unsafe, with objections; force overrides them
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Lift every drain of exactly this region, service and endpoint
      parameters:
        - {$ref: "#/components/parameters/DryRun"}
        - {name: region, in: query, required: true, schema: {type: string}}
        - {name: service, in: query, schema: {type: string}}
        - {name: endpoint, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/Local"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      responses:
        "200": {$ref: "#/components/responses/Lifted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/drains/{id}:
    delete:
      summary: Lift one drain
      parameters:
        - {$ref: "#/components/parameters/DryRun"}
        - {name: id, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/Local"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      responses:
        "200": {$ref: "#/components/responses/Lifted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/force-ups:
    get:
      summary: The force-ups in force
      responses:
        "200":
          description: Oldest first
          content:
            application/json:
              schema:
                type: object
                required: [force_ups]
                properties:
                  force_ups: {type: array, items: {$ref: "#/components/schemas/ForceUp"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      summary: Treat endpoints as up for a while, whatever their probes say
      parameters:
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/ForceUpOrder"}}}
      responses:
        "201":
          description: The force-up is stored and in the answers
          content: {application/json: {schema: {$ref: "#/components/schemas/ForceUp"}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Lift every force-up of exactly this region, service and endpoint
      parameters:
        - {name: region, in: query, required: true, schema: {type: string}}
        - {name: service, in: query, schema: {type: string}}
        - {name: endpoint, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/Local"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      responses:
        "200": {$ref: "#/components/responses/Unforced"}
        default: {$ref: "#/components/responses/Error"}
  /v1/force-ups/{id}:
    delete:
      summary: Lift one force-up
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/Local"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      responses:
        "200": {$ref: "#/components/responses/Unforced"}
        default: {$ref: "#/components/responses/Error"}
  /v1/services/{service}/failback:
    post:
      summary: Lift the holds of those of a service's endpoints that are up
      parameters:
        - {name: service, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/Local"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      responses:
        "200":
          description: The holds are gone from the store and the answers
          content:
            application/json:
              schema:
                type: object
                required: [lifted, remaining]
                properties:
                  lifted: {type: array, items: {$ref: "#/components/schemas/Hold"}}
                  remaining:
                    description: Those of its endpoints that are not up
                    type: array
                    items: {$ref: "#/components/schemas/Hold"}
        default: {$ref: "#/components/responses/Error"}
  /v1/checks/{name}:
    put:
      summary: Report to the probes of type push that have this name. The load token is accepted.
      parameters:
        - {name: name, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/IdempotencyKey"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [healthy]
              properties:
                healthy: {type: boolean}
                reason: {type: string, maxLength: 1000}
      responses:
        "200":
          description: Accepted; answers follow within the probe's interval
          content:
            application/json:
              schema:
                type: object
                required: [name, healthy]
                properties:
                  name: {type: string}
                  healthy: {type: boolean}
        default: {$ref: "#/components/responses/Error"}
  /v1/regions/{region}/load:
    put:
      summary: Push a load report. The load token is accepted.
      parameters:
        - {name: region, in: path, required: true, schema: {type: string}}
        - {$ref: "#/components/parameters/IdempotencyKey"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: Holds the fields that the region's signals name.
              additionalProperties: true
              properties:
                utilization: {type: number, minimum: 0}
                observed_at: {type: string, format: date-time}
      responses:
        "200":
          description: Accepted
          content:
            application/json:
              schema:
                type: object
                required: [region, utilization, binding, admit]
                properties:
                  region: {type: string}
                  utilization: {type: number, nullable: true, description: Null until a rate has two readings}
                  binding: {type: string, nullable: true}
                  admit: {type: number}
        default: {$ref: "#/components/responses/Error"}
  /v1/latency/samples:
    post:
      summary: Send latency samples, to any node. A bad one is counted and skipped.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [samples]
              properties:
                samples:
                  type: array
                  maxItems: 10000
                  items:
                    type: object
                    required: [client, region, ms]
                    properties:
                      client: {type: string, description: Only its /24 or /48 is kept}
                      region: {type: string}
                      ms: {type: number, minimum: 0, maximum: 10000}
      responses:
        "200":
          description: The builder has them
          content: {application/json: {schema: {$ref: "#/components/schemas/SamplesTaken"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/latency/report:
    get:
      summary: What the builder has measured, and who gains by the latency policy
      responses:
        "200":
          description: Of the latest build; before the first, of what a build would find now
          content: {application/json: {schema: {$ref: "#/components/schemas/LatencyReport"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/latency/map:
    get:
      summary: The latency map that this node serves
      parameters:
        - {name: If-None-Match, in: header, schema: {type: string}}
      responses:
        "200": {description: The map and its ETag, content: {text/plain: {}}}
        "304": {description: It has that ETag}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Give a map to a builder that has none. It needs both rights, read and samples.
      requestBody: {required: true, content: {text/plain: {}}}
      responses:
        "200":
          description: It is being served
          content:
            application/json:
              schema: {type: object, required: [entries], properties: {entries: {type: integer}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/reload:
    post:
      summary: Load the configuration again, all or nothing
      parameters:
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      responses:
        "200":
          description: The new configuration is being served, but for any included files that are held back
          content: {application/json: {schema: {$ref: "#/components/schemas/Reload"}}}
        "409":
          description: A guard objects, and nothing has changed
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        "422":
          description: Nothing has changed
          content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/services:
    get:
      summary: The services of the files and of the API
      parameters:
        - {$ref: "#/components/parameters/PageLimit"}
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Owner"}
      responses:
        "200":
          description: By name
          content: {application/json: {schema: {$ref: "#/components/schemas/ObjectPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/services/{service}:
    get:
      summary: The keys of a service
      parameters:
        - {$ref: "#/components/parameters/ServiceName"}
      responses:
        "200":
          description: With the headers ETag, and Gslb-Owner, which is api, file or kubernetes
          content: {application/json: {schema: {$ref: "#/components/schemas/Keys"}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Add or replace a service
      parameters:
        - {$ref: "#/components/parameters/ServiceName"}
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
        - {$ref: "#/components/parameters/IfNoneMatch"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Keys"}}}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        "201": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a service
      parameters:
        - {$ref: "#/components/parameters/ServiceName"}
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
  /v1/services/{service}/weights:
    post:
      summary: Set the weights of a service's endpoints
      parameters:
        - {$ref: "#/components/parameters/ServiceName"}
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Weights"}}}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
  /v1/pools:
    get:
      summary: The pools of the files and of the API
      parameters:
        - {$ref: "#/components/parameters/PageLimit"}
        - {$ref: "#/components/parameters/After"}
        - {$ref: "#/components/parameters/Owner"}
      responses:
        "200":
          description: By name
          content: {application/json: {schema: {$ref: "#/components/schemas/ObjectPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/pools/{pool}:
    get:
      summary: The keys of a pool
      parameters:
        - {$ref: "#/components/parameters/PoolName"}
      responses:
        "200":
          description: With the headers ETag, and Gslb-Owner, which is api or file
          content: {application/json: {schema: {$ref: "#/components/schemas/Keys"}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Add or replace a pool
      parameters:
        - {$ref: "#/components/parameters/PoolName"}
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
        - {$ref: "#/components/parameters/IfNoneMatch"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Keys"}}}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        "201": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a pool
      parameters:
        - {$ref: "#/components/parameters/PoolName"}
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
  /v1/pools/{pool}/weights:
    post:
      summary: Set the weights of a pool's endpoints
      parameters:
        - {$ref: "#/components/parameters/PoolName"}
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Weights"}}}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
  /v1/records:
    get:
      summary: The records of the API
      parameters:
        - {$ref: "#/components/parameters/PageLimit"}
        - {$ref: "#/components/parameters/After"}
      responses:
        "200":
          description: By name and type
          content: {application/json: {schema: {$ref: "#/components/schemas/ObjectPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/zones/{zone}/records/{name}/{type}:
    get:
      summary: The keys of a set of records
      parameters:
        - {$ref: "#/components/parameters/ZoneName"}
        - {$ref: "#/components/parameters/RecordName"}
        - {$ref: "#/components/parameters/RecordType"}
      responses:
        "200":
          description: With the headers ETag, and Gslb-Owner, which is api or file
          content: {application/json: {schema: {$ref: "#/components/schemas/Records"}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      summary: Add or replace a set of records
      parameters:
        - {$ref: "#/components/parameters/ZoneName"}
        - {$ref: "#/components/parameters/RecordName"}
        - {$ref: "#/components/parameters/RecordType"}
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
        - {$ref: "#/components/parameters/IfNoneMatch"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Records"}}}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        "201": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      summary: Remove a set of records
      parameters:
        - {$ref: "#/components/parameters/ZoneName"}
        - {$ref: "#/components/parameters/RecordName"}
        - {$ref: "#/components/parameters/RecordType"}
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
  /v1/changes:
    post:
      summary: Add, replace and remove several objects, all or nothing
      parameters:
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Changes"}}}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}
  /v1/revisions:
    get:
      summary: Who changed what, and what differed
      parameters:
        - {$ref: "#/components/parameters/PageLimit"}
        - {name: before, in: query, description: A revision, schema: {type: integer}}
      responses:
        "200":
          description: Newest first, with up to 20 changes of each
          content: {application/json: {schema: {$ref: "#/components/schemas/RevisionPage"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/revisions/{revision}:
    get:
      summary: One revision in full
      parameters:
        - {name: revision, in: path, required: true, schema: {type: integer}}
      responses:
        "200":
          description: With each object before and after
          content: {application/json: {schema: {$ref: "#/components/schemas/Revision"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/rollback:
    post:
      summary: Put the API's objects back as a revision left them, as a new revision
      parameters:
        - {$ref: "#/components/parameters/DryRun"}
        - {$ref: "#/components/parameters/Force"}
        - {$ref: "#/components/parameters/IfMatch"}
        - {$ref: "#/components/parameters/IdempotencyKey"}
        - {$ref: "#/components/parameters/Actor"}
      requestBody:
        required: true
        content: {application/json: {schema: {$ref: "#/components/schemas/Rollback"}}}
      responses:
        "200": {$ref: "#/components/responses/Written"}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: From admin.token in state_dir, or one of admin.tokens that has the right. A loopback listener allows reads without it.

  parameters:
    IdempotencyKey:
      name: Idempotency-Key
      in: header
      description: A retry with the same key and request gets the first reply again.
      schema: {type: string, maxLength: 255}
    Actor:
      name: Gslb-Actor
      in: header
      description: Who is asking, for the history.
      schema: {type: string, maxLength: 255}
    Local:
      name: local
      in: query
      description: In a fleet, act on this nameserver alone.
      schema: {type: boolean, default: false}
    ServiceName: {name: service, in: path, required: true, schema: {type: string}}
    PoolName: {name: pool, in: path, required: true, schema: {type: string}}
    ZoneName: {name: zone, in: path, required: true, schema: {type: string}}
    RecordName:
      name: name
      in: path
      required: true
      description: In full, relative to the zone, or @
      schema: {type: string}
    RecordType: {name: type, in: path, required: true, schema: {type: string}}
    PageLimit: {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 100}}
    After: {name: after, in: query, description: The next of the page before, schema: {type: string}}
    Owner: {name: owner, in: query, schema: {type: string, enum: [api, file, kubernetes]}}
    DryRun:
      name: dry_run
      in: query
      description: Check it and give its diff or forecast, but change nothing.
      schema: {type: boolean, default: false}
    Force:
      name: force
      in: query
      description: Override the objections of guards. The revision records it.
      schema: {type: boolean, default: false}
    IfMatch:
      name: If-Match
      in: header
      description: The object's ETag; where the path names none, the latest revision. A failure is 412.
      schema: {type: string}
    IfNoneMatch:
      name: If-None-Match
      in: header
      description: Only if the object does not exist.
      schema: {type: string, enum: ["*"]}

  responses:
    Written:
      description: >-
        It is stored and in this server's answers, unless it was a dry run. Where the path names an
        object that now exists, the header ETag is that object's.
      content: {application/json: {schema: {$ref: "#/components/schemas/Written"}}}
    Error:
      description: Refused or failed. Only a 503 is worth retrying, after its Retry-After.
      content: {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Lifted:
      description: The drains are gone from the store and the answers, unless it was a dry run
      content:
        application/json:
          schema:
            type: object
            required: [lifted, remaining]
            properties:
              lifted: {type: array, items: {$ref: "#/components/schemas/Drain"}}
              remaining:
                description: The region's other drains
                type: array
                items: {$ref: "#/components/schemas/Drain"}
              forecast: {$ref: "#/components/schemas/Forecast"}
    Unforced:
      description: The force-ups are gone from the store and the answers
      content:
        application/json:
          schema:
            type: object
            required: [lifted, remaining]
            properties:
              lifted: {type: array, items: {$ref: "#/components/schemas/ForceUp"}}
              remaining:
                description: The region's other force-ups
                type: array
                items: {$ref: "#/components/schemas/ForceUp"}

  schemas:
    Sentences: {type: array, items: {type: string}}
    Samples: {type: array, items: {type: number, nullable: true}}

    Error:
      type: object
      required: [error]
      properties:
        error: {type: string, description: What went wrong and how to mend it}
        errors: {$ref: "#/components/schemas/Sentences"}
        objections: {$ref: "#/components/schemas/Sentences"}
        warnings: {$ref: "#/components/schemas/Sentences"}
        generation: {type: integer, description: "After a failed reload, the one still served"}

    Reload:
      type: object
      required: [at, applied, generation, errors, warnings, forced, objections, held_back]
      properties:
        at: {type: string, format: date-time}
        applied: {type: boolean}
        generation: {type: integer, description: The one served afterwards}
        errors: {$ref: "#/components/schemas/Sentences"}
        warnings: {$ref: "#/components/schemas/Sentences"}
        forced: {type: boolean}
        objections: {$ref: "#/components/schemas/Sentences"}
        held_back: {$ref: "#/components/schemas/Sentences"}

    Files:
      type: object
      description: How the configuration, included and zone files on disk stand to what is served
      required: [differ, differing, differing_count, held_back, held_back_count, last_good]
      properties:
        differ: {type: boolean}
        differing: {type: array, items: {type: string}, description: The paths of the first 20}
        differing_count: {type: integer}
        held_back: {$ref: "#/components/schemas/Sentences"}
        held_back_count: {type: integer, description: Of which the first 20 are described}
        last_good:
          type: object
          required: [in_use, reason, error]
          properties:
            in_use: {type: boolean, description: It is served in place of the files}
            reason: {type: string, nullable: true, description: What was wrong with them at the start}
            error: {type: string, nullable: true, description: Why it could not be stored}

    DrainOrder:
      type: object
      required: [region]
      properties:
        region: {type: string}
        service: {type: string, description: "Default: every service"}
        endpoint: {type: string, description: Needs service}
        percent: {type: number, minimum: 0, exclusiveMinimum: true, maximum: 100, default: 100}
        ramp: {$ref: "#/components/schemas/Duration"}
        in: {$ref: "#/components/schemas/Duration"}
        for: {$ref: "#/components/schemas/Duration"}
        reason: {type: string, maxLength: 1000}
        force: {type: boolean, default: false}
        local: {type: boolean, default: false, description: "In a fleet, on this nameserver alone"}
    Duration:
      description: As in the configuration, such as "5m", or a number of seconds
      oneOf: [{type: string}, {type: number}]

    Drain:
      type: object
      required: [id, region, service, endpoint, percent, state, starts_at, ramp_s, ends_at,
                 clients_gone_at, leaves_alone, reason, actor, created_at, local]
      properties:
        id: {type: string}
        region: {type: string}
        service: {type: string, nullable: true}
        endpoint: {type: string, nullable: true}
        percent: {type: number}
        state:
          type: string
          enum: [scheduled, ramping, active, dormant]
          description: A dormant drain names nothing in the present configuration.
        starts_at: {type: string, format: date-time}
        ramp_s: {type: number}
        ends_at: {type: string, format: date-time, nullable: true}
        clients_gone_at: {type: string, format: date-time, description: For clients that honour TTLs}
        leaves_alone:
          description: The exclusive services that it covers and, being partial, does not move
          type: array
          items: {type: string}
        reason: {type: string}
        actor: {type: string}
        created_at: {type: string, format: date-time}
        local: {type: boolean, description: "In a fleet, for this nameserver alone"}
        # These two only in the reply that creates it. Objections are those that force overrode.
        objections: {$ref: "#/components/schemas/Sentences"}
        warnings: {$ref: "#/components/schemas/Sentences"}
        forecast: {$ref: "#/components/schemas/Forecast"}
    Forecast:
      description: Only in the reply to a dry run. Drains count at their full effect.
      type: object
      required: [diverted]
      properties:
        diverted:
          description: Where the drained region's traffic would go, or on lifting come back from
          type: array
          items:
            type: object
            required: [region, share]
            properties:
              region: {type: string, nullable: true, description: Null for no healthy endpoint}
              share: {type: number, description: Of all the drained region's traffic}
        regions:
          description: For a new drain, those that would gain load. Empty without load reports.
          type: array
          items: {$ref: "#/components/schemas/Outlook"}

    ForceUpOrder:
      type: object
      required: [region, for]
      properties:
        region: {type: string}
        service: {type: string, description: "Default: every service"}
        endpoint: {type: string, description: Needs service}
        for: {$ref: "#/components/schemas/Duration"}
        reason: {type: string, maxLength: 1000}
        local: {type: boolean, default: false, description: "In a fleet, on this nameserver alone"}

    ForceUp:
      type: object
      required: [id, region, service, endpoint, state, ends_at, reason, actor, created_at, local]
      properties:
        id: {type: string}
        region: {type: string}
        service: {type: string, nullable: true}
        endpoint: {type: string, nullable: true}
        state: {type: string, enum: [active, dormant]}
        ends_at: {type: string, format: date-time}
        reason: {type: string}
        actor: {type: string}
        created_at: {type: string, format: date-time}
        local: {type: boolean}
        warnings: {$ref: "#/components/schemas/Sentences"} # Only in the reply that creates it.

    Hold:
      description: An endpoint that was lost, and may not take its clients back.
      type: object
      required: [id, region, service, endpoint, up_since, ends_at, created_at, local]
      properties:
        id: {type: string}
        region: {type: string}
        service: {type: string}
        endpoint: {type: string}
        up_since: {type: string, format: date-time, nullable: true, description: Null while it is not up}
        ends_at:
          type: string
          format: date-time
          nullable: true
          description: When it fails back if it stays up. Null while it is not up, and if failback is manual.
        created_at: {type: string, format: date-time}
        local: {type: boolean, description: "In a fleet, not yet agreed with the other nodes"}

    Keys:
      description: Those of a service or a pool in configuration.md, less any that name a file
      type: object
      additionalProperties: true
    Records:
      type: object
      required: [data]
      properties:
        ttl: {$ref: "#/components/schemas/Duration"}
        data:
          description: Each as in a zone file
          oneOf: [{type: array, items: {type: string}}, {type: string}]
    Changes:
      type: object
      properties:
        pools: &objects
          description: By name. Null removes one.
          type: object
          additionalProperties: {nullable: true, allOf: [{$ref: "#/components/schemas/Keys"}]}
        services: *objects
        records:
          description: By full name, and then by type. Null removes a set.
          type: object
          additionalProperties:
            type: object
            additionalProperties: {nullable: true, allOf: [{$ref: "#/components/schemas/Records"}]}
        if_match:
          description: >-
            By "services/NAME", "pools/NAME" or "records/NAME/TYPE": the revision that last changed
            it, or "*", or null if it must not exist
          type: object
          additionalProperties: true
        prune:
          description: Remove the API's objects of these kinds, within the token's names, that are not named
          type: array
          items: {type: string, enum: [pools, services, records]}
    Weights:
      type: object
      required: [weights]
      properties:
        weights:
          description: By an endpoint's name, or REGION/NAME
          type: object
          additionalProperties: {type: integer, minimum: 0, maximum: 1000000}
        ramp: {$ref: "#/components/schemas/Duration"}
    Rollback:
      type: object
      required: [revision]
      properties:
        revision: {type: integer, minimum: 0}

    Written:
      type: object
      required: [revision, dry_run, summary, changes, warnings]
      properties:
        revision: {type: integer, description: "The new one; the latest if nothing has changed"}
        dry_run: {type: boolean}
        summary: {type: string}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
        warnings: {$ref: "#/components/schemas/Sentences"}
        diff: {type: object, additionalProperties: true, description: "Of a dry run, as from gslbctl diff"}
    Change:
      type: object
      required: [kind, name, change]
      properties:
        kind: {type: string, enum: [pool, service, records, setting]}
        name: {type: string}
        change: {type: string, enum: [added, changed, removed]}
        differences:
          description: In a revision, of an object that was changed
          type: array
          items:
            type: object
            required: [path, from, to]
            properties:
              path: {type: string}
              from: {nullable: true}
              to: {nullable: true}
        # These two only in a revision that is given in full.
        before: {nullable: true, allOf: [{$ref: "#/components/schemas/Keys"}]}
        after: {nullable: true, allOf: [{$ref: "#/components/schemas/Keys"}]}
    Revision:
      type: object
      required: [revision, at, action, actor, node, summary, forced, warnings, change_count, changes]
      properties:
        revision: {type: integer}
        at: {type: string, format: date-time}
        action: {type: string, enum: [write, rollback, reload]}
        actor: {type: string, nullable: true}
        node: {type: string, nullable: true, description: "In a fleet, where it was made"}
        summary: {type: string}
        forced: {type: boolean}
        warnings: {$ref: "#/components/schemas/Sentences"}
        change_count: {type: integer, description: With any that are left out here}
        changes: {type: array, items: {$ref: "#/components/schemas/Change"}}
    RevisionPage:
      type: object
      required: [revisions, next]
      properties:
        revisions: {type: array, items: {$ref: "#/components/schemas/Revision"}}
        next: {type: integer, nullable: true, description: To give as before}
    ObjectPage:
      type: object
      required: [revision, next]
      properties:
        revision: {type: integer, description: The latest}
        # The one that the path names.
        services: {type: array, items: {$ref: "#/components/schemas/Object"}}
        pools: {type: array, items: {$ref: "#/components/schemas/Object"}}
        records: {type: array, items: {$ref: "#/components/schemas/Object"}}
        next: {type: string, nullable: true, description: To give as after}
    Object:
      type: object
      required: [name, owner, revision, keys, ramp, problem]
      properties:
        name: {type: string}
        owner: {type: string, enum: [api, file, kubernetes]}
        revision: {type: integer, nullable: true, description: The last to change one of the API's}
        keys: {$ref: "#/components/schemas/Keys"}
        ramp:
          description: While its weights are on their way to those of its keys
          type: object
          nullable: true
          required: [starts_at, ends_at]
          properties:
            starts_at: {type: string, format: date-time}
            ends_at: {type: string, format: date-time}
        problem: {type: string, nullable: true, description: Why this node holds it back}

    HistoryEntry:
      type: object
      required: [id, at, kind, message, actor, region, service, endpoint]
      properties:
        id: {type: string}
        at: {type: string, format: date-time}
        kind:
          type: string
          description: >-
            drain, undrain, drain_expired, force_up, force_up_lifted, force_up_expired,
            failover_held, failback, hold_ended, change, reload, reload_rejected, start, endpoint_up,
            last_good, file_held_back, forced_start,
            endpoint_down, all_down, shedding, shedding_ended, feed_fault, feed_restored, feed_slow,
            ejected, ejection_ended, probes_late, probes_on_time, outvoted, fleet_joined or
            fleet_lost
        message: {type: string, description: Complete in itself}
        actor: {type: string, nullable: true, description: Null for what the server saw or did itself}
        region: {type: string, nullable: true}
        service: {type: string, nullable: true}
        endpoint: {type: string, nullable: true}

    Status:
      type: object
      required: [version, now, started_at, ready, generation, last_reload, restart_required, store,
                 queries, probe_lag_s, all_overloaded, regions, pools, services, drains, force_ups,
                 holds, pushed_checks, notify, transfers_out, proxy_protocol,
                 fleet, updates, recent, aliases, secondary_zones, kubernetes, objects, files,
                 latency]
      properties:
        version: {type: string}
        now: {type: string, format: date-time}
        started_at: {type: string, format: date-time}
        ready: {type: boolean}
        generation: {type: integer, description: 1 for the first configuration}
        last_reload: {nullable: true, allOf: [{$ref: "#/components/schemas/Reload"}]}
        files: {$ref: "#/components/schemas/Files"}
        restart_required:
          description: Keys whose new values wait for a restart
          type: array
          items: {type: string}
        store:
          type: object
          required: [ok, error]
          properties:
            ok: {type: boolean}
            error: {type: string, nullable: true}
        objects:
          type: object
          required: [revision, held_back, held_back_count]
          properties:
            revision: {type: integer, description: The latest that is served}
            held_back: {$ref: "#/components/schemas/Sentences"}
            held_back_count: {type: integer, description: Of which the first 20 are described}
        queries: {type: integer, description: Answered since the start}
        probe_lag_s: {type: number}
        all_overloaded: {type: boolean, description: Every region that serves is overloaded}
        regions: {type: array, items: {$ref: "#/components/schemas/Region"}}
        pools: {type: array, items: {$ref: "#/components/schemas/Pool"}}
        services: {type: array, items: {$ref: "#/components/schemas/Service"}}
        drains: {type: array, items: {$ref: "#/components/schemas/Drain"}}
        force_ups: {type: array, items: {$ref: "#/components/schemas/ForceUp"}}
        holds: {type: array, items: {$ref: "#/components/schemas/Hold"}}
        pushed_checks:
          description: The latest report of each push check that has had one
          type: array
          items:
            type: object
            required: [name, healthy, reason, age_s]
            properties:
              name: {type: string}
              healthy: {type: boolean}
              reason: {type: string, nullable: true}
              age_s: {type: number}
        notify: {type: array, items: {$ref: "#/components/schemas/Receiver"}}
        transfers_out: {type: array, items: {$ref: "#/components/schemas/TransferredZone"}}
        proxy_protocol:
          type: object
          nullable: true
          required: [listen, untrusted, bad_headers]
          properties:
            listen: {type: array, items: {type: string}}
            untrusted: {type: integer, description: Dropped for their sender}
            bad_headers: {type: integer, description: Dropped for want of a sound header}
        latency: {nullable: true, allOf: [{$ref: "#/components/schemas/Latency"}]}
        fleet: {nullable: true, allOf: [{$ref: "#/components/schemas/Fleet"}]}
        updates:
          description: Dynamic updates since the start, by outcome. Null unless a zone takes them.
          type: object
          nullable: true
          required: [applied, unchanged, unmet, replayed, refused, failed, last_refusal]
          properties:
            applied: {type: integer}
            unchanged: {type: integer}
            unmet: {type: integer, description: A prerequisite did not hold}
            replayed: {type: integer}
            refused: {type: integer}
            failed: {type: integer, description: They could not be stored}
            last_refusal: {type: string, nullable: true}
        recent: {$ref: "#/components/schemas/Recent"}
        aliases: {type: array, items: {$ref: "#/components/schemas/Alias"}}
        secondary_zones: {type: array, items: {$ref: "#/components/schemas/SecondaryZone"}}
        kubernetes: {type: array, items: {$ref: "#/components/schemas/Cluster"}}

    Latency:
      type: object
      required: [role, in_use, map, subnets, problems]
      properties:
        role: {type: string, enum: [builder, follower, file]}
        in_use: {type: boolean, description: Some service has the latency policy}
        map:
          type: object
          nullable: true
          required: [digest, entries, built_at, age_s]
          properties:
            digest: {type: string, description: The same for maps that steer alike}
            entries: {type: integer}
            built_at: {type: string, format: date-time, nullable: true}
            age_s: {type: number, nullable: true}
        subnets: {type: integer, nullable: true, description: Those with samples. Only on the builder.}
        problems: {type: array, items: {type: string}}

    SamplesTaken:
      type: object
      required: [accepted, surplus, skipped, reasons]
      properties:
        accepted: {type: integer}
        surplus: {type: integer, description: Those of the accepted whose subnet has one as recent}
        skipped: {type: integer}
        reasons:
          type: array
          items:
            type: object
            required: [reason, count, example]
            properties:
              reason: {type: string, enum: [malformed, bad_client, bad_ms, unknown_region, no_room]}
              count: {type: integer}
              example: {type: string, description: What was wrong with the first}

    LatencyReport:
      description: Shares are of the recent samples, which stand for the traffic.
      type: object
      required: [built_at, in_use, coverage, moved_share, mean_gain_ms, held, waiting_share, regions,
                 countries, networks]
      properties:
        built_at: {type: string, format: date-time}
        in_use: {type: boolean, description: Some service has the latency policy}
        coverage:
          type: object
          required: [subnets, blocks, countries, share]
          properties:
            subnets: {$ref: "#/components/schemas/LatencyCoverage"}
            blocks: {$ref: "#/components/schemas/LatencyCoverage"}
            countries: {$ref: "#/components/schemas/LatencyCoverage"}
            share: {type: number, description: Measured at one level or another}
        moved_share: {type: number, description: Whose first choice is not its nearest region}
        mean_gain_ms: {type: number, description: Over all traffic}
        held: {type: integer, description: Moves that wait for more builds to agree and are not counted}
        waiting_share: {type: number, description: Counted but waiting for its turn to move}
        regions:
          type: array
          items:
            type: object
            required: [name, subnets, share_by_distance, share_by_latency]
            properties:
              name: {type: string}
              subnets: {type: integer, description: Those that have measured it}
              share_by_distance: {type: number}
              share_by_latency: {type: number}
        countries: {type: array, items: {$ref: "#/components/schemas/LatencyGain"}}
        networks: {type: array, maxItems: 100, items: {$ref: "#/components/schemas/LatencyGain"}}

    LatencyCoverage:
      type: object
      required: [sampled, measured]
      properties:
        sampled: {type: integer}
        measured: {type: integer, description: With enough samples to have an order of their own}

    LatencyGain:
      description: The move that most of these clients make. Lists have the greatest gain first.
      type: object
      required: [country, from, to, subnets, share, gain_ms]
      properties:
        network: {type: string}
        country: {type: string, nullable: true}
        from: {type: string, nullable: true, description: Null if no database locates them}
        to: {type: string}
        subnets: {type: integer}
        share: {type: number}
        gain_ms: {type: number}

    Alias:
      description: One family of a host name that some endpoint has as its alias.
      type: object
      required: [host, family, addresses, resolved_at, stale, error]
      properties:
        host: {type: string}
        family: {type: string, enum: [ipv4, ipv6]}
        addresses: {type: array, items: {type: string}, description: The last good set}
        resolved_at: {type: string, format: date-time, nullable: true}
        stale: {type: boolean, description: The latest lookup failed}
        error: {type: string, nullable: true}

    TransferredZone:
      description: A zone that secondaries may transfer from this node.
      type: object
      required: [zone, serial, sent, refused, failed, sent_at, notify]
      properties:
        zone: {type: string}
        serial: {type: integer}
        sent: {type: integer}
        refused: {type: integer}
        failed: {type: integer}
        sent_at: {type: string, format: date-time, nullable: true}
        notify:
          type: array
          items:
            type: object
            required: [address, waiting_since, error]
            properties:
              address: {type: string}
              waiting_since: {type: string, format: date-time, nullable: true}
              error: {type: string, nullable: true}

    Cluster:
      description: A Kubernetes cluster whose objects supply endpoints.
      type: object
      required: [name, region, stale, stale_since, error, endpoints, kinds, retained_count,
                 retained, retained_until, problem_count, problems]
      properties:
        name: {type: string}
        region: {type: string}
        stale: {type: boolean, description: Some kind cannot be listed or watched}
        stale_since: {type: string, format: date-time, nullable: true}
        error: {type: string, nullable: true}
        endpoints: {type: integer}
        kinds:
          type: array
          items:
            type: object
            required: [kind, state, objects, error]
            properties:
              kind: {type: string, enum: [services, ingresses, gateways, httproutes]}
              state: {type: string, enum: [listing, watching, stale, absent]}
              objects: {type: integer}
              error: {type: string, nullable: true}
        retained_count: {type: integer, description: Of the endpoints that it no longer gives}
        retained: {type: array, items: {type: string}, description: The first 100 of their names}
        retained_until: {type: string, format: date-time, nullable: true}
        problem_count: {type: integer}
        problems:
          description: The first 1,000
          type: array
          items:
            type: object
            required: [object, name, skipped, reason, message]
            properties:
              object: {type: string, description: As in "Service shop/web"}
              name: {type: string, nullable: true}
              skipped: {type: boolean, description: Or else it is served but not as it asks}
              reason: {type: string, enum: [no_name, no_address, invalid, not_allowed, taken]}
              message: {type: string}

    SecondaryZone:
      description: A zone that is transferred from its primaries.
      type: object
      required: [zone, serving, serial, records, primary, refreshed_at, expires_at, stale, error,
                 store_error]
      properties:
        zone: {type: string}
        serving: {type: boolean, description: False while it has no copy or an expired one}
        serial: {type: integer, nullable: true}
        records: {type: integer}
        primary: {type: string, nullable: true, description: The one that last answered}
        refreshed_at: {type: string, format: date-time, nullable: true}
        expires_at: {type: string, format: date-time, nullable: true}
        stale: {type: boolean, description: The latest refresh failed}
        error: {type: string, nullable: true}
        store_error: {type: string, nullable: true, description: Why the copy is not on disk}

    Receiver:
      description: How this node's notifications to one webhook fare.
      type: object
      required: [name, waiting, delivered, delivered_at, failing_since, error]
      properties:
        name: {type: string}
        waiting: {type: integer, description: Events}
        delivered: {type: integer, description: Messages since this process started}
        delivered_at: {type: string, format: date-time, nullable: true}
        failing_since: {type: string, format: date-time, nullable: true}
        error: {type: string, nullable: true}

    Fleet:
      description: The fleet as this node sees it. Null without the fleet key.
      type: object
      required: [node, alone, etcd, heard_at, warnings, nodes, votes]
      properties:
        node: {type: string, description: This one}
        alone: {type: boolean}
        etcd: {type: string, nullable: true, description: The member in use}
        heard_at: {type: string, format: date-time, nullable: true}
        warnings: {$ref: "#/components/schemas/Sentences"}
        nodes:
          type: array
          items:
            type: object
            required: [name, state, version, differs_in, votes_up, votes_down]
            properties:
              name: {type: string}
              state: {type: string, enum: [voting, unconfirmed, unreadable, unknown, gone]}
              version: {type: string, nullable: true}
              differs_in:
                description: Parts of its configuration that are not as on this node
                type: array
                items: {type: string}
              revision:
                type: integer
                nullable: true
                description: The latest that it has. Null if unknown, and for a release without objects.
              latency_map:
                description: Null if unknown, and without a latency section
                type: object
                nullable: true
                required: [digest, built_at, lags]
                properties:
                  digest: {type: string, nullable: true}
                  built_at: {type: string, format: date-time, nullable: true}
                  lags: {type: boolean, description: Another node has a newer one that steers otherwise}
              votes_up: {type: integer}
              votes_down: {type: integer}
              clock_skew_s:
                type: number
                nullable: true
                description: >-
                  How far its clock is ahead of this node's; negative if behind. Null until it is
                  measured, and for a release that does not tell its time.
        votes:
          description: On each address that this node probes and some node sees down
          type: array
          items:
            type: object
            required: [service, pool, region, endpoint, address, verdict, up, down]
            properties:
              service: {type: string, nullable: true, description: Null for a shared pool}
              pool: {type: string, nullable: true}
              region: {type: string}
              endpoint: {type: string}
              address: {type: string, nullable: true}
              probe: {type: string, nullable: true, description: Null unless the endpoint has several}
              verdict: {type: string, enum: [up, down]}
              up: {type: array, items: {type: string}, description: Names of nodes}
              down: {type: array, items: {type: string}}

    Region:
      type: object
      required: [name, location, capacity, state, health, drained_percent, intake, endpoints,
                 endpoints_serving, answers, admit, shedding, slow_start, utilization, binding,
                 target, restraint, overloaded, error_ratio, error_threshold, brown_out, feed,
                 ejected_until]
      properties:
        name: {type: string}
        location: {type: array, nullable: true, items: {type: number}, description: Latitude and longitude}
        capacity: {type: number}
        state:
          type: string
          enum: [up, failing, degraded, down, ejected, unprobed, drained, unused]
          description: The state that its endpoints share; degraded if they differ, unused if it has none.
        health:
          type: string
          enum: [up, failing, degraded, down, ejected, unprobed, unused]
          description: Its state, were there no drains.
        drained_percent: {type: number, description: The mean over its endpoints}
        intake:
          type: number
          nullable: true
          description: >-
            The share of its clients that health, drains, slow start and load steering together
            leave it: the mean over its pools, each by its best endpoint here. Null if no
            endpoint is serving.
        endpoints: {type: integer}
        endpoints_serving: {type: integer, description: Healthy and not wholly drained}
        answers: {type: integer, description: Since the start}
        admit: {type: number, description: The share of its clients that load steering leaves it}
        shedding: {type: boolean}
        slow_start: {type: number, nullable: true, description: The share that slow start allows just now}
        utilization: {type: number, nullable: true}
        binding: {type: string, nullable: true, description: The signal nearest its limit}
        target: {type: number, nullable: true}
        restraint:
          description: Why load steering is holding back there, if it is
          type: object
          nullable: true
          required: [reason, advice]
          properties:
            reason: {type: string, enum: [no_room, all_over_capacity, whole_resolvers, lump, distrusted_feed, unmoved_feed, cascade]}
            advice: {type: string, description: What is wrong and what can be done}
        overloaded: {type: boolean, description: "Its utilization is over 1, and its feed is not stale"}
        error_ratio:
          type: number
          nullable: true
          description: >-
            The share of its requests that failed, as ejection last judged it, and 0 before
            min_requests have been seen. While it is ejected, the ratio that ejected it. Null without
            ejection, while the feed is stale or lacks the counters, and while it is down or drained.
        error_threshold: {type: number, nullable: true, description: The error ratio that ejects it}
        brown_out:
          type: boolean
          description: It is still served, with an error ratio of at least 0.05 or the threshold.
        feed:
          type: object
          nullable: true
          required: [source, age_s, stale, fault]
          properties:
            source: {type: string, enum: [polled, pushed]}
            age_s: {type: number, nullable: true, description: Null before the first report}
            stale: {type: boolean}
            fault: {type: string, nullable: true}
        ejected_until: {type: string, format: date-time, nullable: true}

    Service:
      type: object
      required: [name, pool, policy, priority, ttl_s, all_down, answers, fallback_answers, endpoints,
                 drained_endpoints]
      properties:
        name: {type: string}
        pool: {type: string, nullable: true, description: "A shared pool, which then lists the endpoints"}
        policy: {type: string}
        priority: {type: string}
        exclusive: {type: boolean, description: "Present, and true, if all clients get one endpoint"}
        failback: {type: string, description: "Present unless it is auto: manual, or a time such as 5m"}
        weights: {$ref: "#/components/schemas/ServedWeights"}
        ttl_s: {type: integer}
        all_down: {type: boolean, description: Some of its clients have no healthy endpoint}
        answers: {type: integer}
        fallback_answers: {type: integer}
        endpoints: {type: array, items: {$ref: "#/components/schemas/Endpoint"}}
        drained_endpoints:
          description: >-
            The endpoints of its shared pool that its own drains, force-ups and holds set apart, as
            they stand for this service, until they have warmed up again. Their answers are the whole pool's.
          type: array
          items: {$ref: "#/components/schemas/Endpoint"}

    Pool:
      description: A shared pool, without the drains of single services.
      type: object
      required: [name, policy, priority, services, all_down, endpoints]
      properties:
        name: {type: string}
        policy: {type: string}
        priority: {type: string}
        exclusive: {type: boolean}
        failback: {type: string}
        weights: {$ref: "#/components/schemas/ServedWeights"}
        services: {type: integer, description: "How many use it as their own, and not nested"}
        all_down: {type: boolean}
        endpoints:
          description: Empty while no service uses it. Where it is nested, the outermost pool lists them.
          type: array
          items: {$ref: "#/components/schemas/Endpoint"}
    ServedWeights:
      description: >-
        Present if the API owns the endpoints, and weights divide clients among them. A nested pool
        is one endpoint. During a ramp these are the weights of the moment.
      type: array
      items:
        type: object
        required: [region, name, weight]
        properties:
          region: {type: string, nullable: true}
          name: {type: string}
          weight: {type: integer}

    Endpoint:
      type: object
      required: [region, name, addresses, cname, weight, state, health, since, reason,
                 drained_percent, slow_start, answers, checks]
      properties:
        region: {type: string}
        name: {type: string, description: "With its path, as in east/canary, if it is of a nested pool"}
        addresses: {type: array, items: {type: string}}
        cname: {type: string, nullable: true}
        weight: {type: integer}
        state:
          type: string
          enum: [up, failing, degraded, down, ejected, unprobed, drained]
          description: Its health, unless it is wholly drained.
        health:
          type: string
          enum: [up, failing, degraded, down, ejected, unprobed]
          description: Failing is not yet down. Degraded has some of its addresses down.
        since: {type: string, format: date-time, nullable: true, description: When it came into that state}
        reason: {type: string, nullable: true, description: Why it is in that state}
        forced_up: {type: boolean, description: "Present, and true, while a force-up overrules its probes"}
        held: {type: boolean, description: "Present, and true, while a failover holds it out"}
        below_min_healthy:
          type: boolean
          description: Present, and true, while it is up but a pool that it lies in has too few that are
        drained_percent: {type: number, description: What the drains in force take from it}
        slow_start:
          type: number
          nullable: true
          description: While it warms up after an outage or a drain, the share of its clients that it has won back.
        answers: {type: integer}
        checks: {type: array, items: {$ref: "#/components/schemas/Check"}}

    Check:
      type: object
      required: [address, breaker, since, reason, latency_s, age_s, retry_at]
      properties:
        address: {type: string, nullable: true, description: Null when one probe stands for the endpoint}
        probe: {type: string, description: "Present if the endpoint has several, as in https or tcp-2"}
        breaker: {type: string, enum: [unknown, closed, open, half_open]}
        since: {type: string, format: date-time, nullable: true}
        reason: {type: string, nullable: true}
        latency_s: {type: number, nullable: true}
        age_s: {type: number, nullable: true, description: Of the latest result}
        retry_at: {type: string, format: date-time, nullable: true, description: While the breaker is open}

    Recent:
      description: The last ten minutes, oldest first. Every array is as long as `at`.
      type: object
      required: [step_s, at, share_window_s, regions]
      properties:
        step_s: {type: number}
        at: {type: array, items: {type: string, format: date-time}}
        share_window_s:
          description: How far back each share reaches, which is for 200 answers or five minutes.
          type: array
          items: {type: number}
        regions:
          type: array
          items:
            type: object
            required: [name, utilization, admit, answers, share]
            properties:
              name: {type: string}
              utilization: {$ref: "#/components/schemas/Samples"}
              admit: {$ref: "#/components/schemas/Samples"}
              answers: {$ref: "#/components/schemas/Samples"} # Given during that step.
              share: {$ref: "#/components/schemas/Samples"} # Of all regions' answers in the window; null if none.

    Explanation:
      type: object
      additionalProperties: true
      required: [name, type, rcode, summary, answer, records, steering]
      properties:
        name: {type: string}
        type: {type: string}
        client: {type: string, nullable: true}
        resolver: {type: string, nullable: true}
        rcode: {type: string}
        zone: {type: string, nullable: true}
        summary: {type: string}
        answer: {type: array, items: {type: string}}
        ttl: {type: integer, nullable: true}
        scope: {type: integer, nullable: true}
        records:
          type: array
          items: {type: object, additionalProperties: true, required: [section, name, type, ttl, data]}
        kubernetes:
          description: A sentence on each object that asks for the name
          type: array
          items: {type: string}
        steering:
          description: Null for a name that is not steered
          type: object
          nullable: true
          additionalProperties: true
          required: [service, policy, region, endpoint, reason, location, rules, ranking, fleet_warnings]
          properties:
            method:
              description: How the outermost pool chose; several is for more than one of `answers`
              type: string
              enum: [only_choice, in_order, by_weight, spread, none_admits, all_down_rule, several, excess]
            latency:
              description: Null unless a pool on the way has policy latency
              type: object
              nullable: true
              required: [has_map, built, level, entries]
              properties:
                has_map: {type: boolean}
                built: {type: string, nullable: true, description: When the map was}
                level:
                  description: That of the first entry
                  type: string
                  enum: [distance, written, country, block, subnet]
                entries:
                  description: Those of the map that apply to the client, the strongest first
                  type: array
                  items:
                    type: object
                    required: [clients, level, regions, waiting, measurements, age_s]
                    properties:
                      clients: {type: string}
                      level: {type: string, enum: [written, country, block, subnet]}
                      regions: {type: array, items: {type: string}, description: Those that it puts first}
                      waiting: {type: boolean, description: It keeps an earlier order until its turn to move}
                      age_s: {type: integer, nullable: true, description: Of its latest sample}
                      measurements:
                        type: array
                        items:
                          type: object
                          required: [region, median_ms, count]
                          properties:
                            region: {type: string}
                            median_ms: {type: number}
                            count:
                              description: A subnet's samples, a block's subnets or a country's blocks
                              type: integer
            ranking:
              type: array
              items:
                type: object
                additionalProperties: true
                required: [region, endpoint, chosen, obstacle, reason, votes]
                properties:
                  obstacle:
                    description: >-
                      Why it was passed over. An endpoint is held by a failover, unresolved while its
                      alias has no address, and max_share for a client that is outside its cap.
                    type: string
                    enum: [none, strict_rule, drained, unprobed, ejected, down, standby, held,
                           unresolved, max_share, partial_drain, slow_start, load, no_address]
                  votes:
                    description: On each of its addresses that other nodes of a fleet probe
                    type: array
                    items:
                      type: object
                      required: [address, up, down]
                      properties:
                        address: {type: string, nullable: true}
                        up: {type: integer}
                        down: {type: integer}
            fleet_warnings: {$ref: "#/components/schemas/Sentences"}

    WhatIf:
      type: object
      additionalProperties: true
      required: [lost, headroom, summary, stranded, regions]
      properties:
        lost: {type: array, items: {type: string}}
        headroom: {type: string, enum: [enough, tight, short, unknown]}
        summary: {type: string}
        stranded: {type: array, items: {type: string}, description: Services left with nothing healthy}
        regions: {type: array, items: {$ref: "#/components/schemas/Outlook"}}
    Outlook:
      type: object
      additionalProperties: true
      required: [region, share, utilization, utilization_at_first, utilization_settled, target]

    Countries:
      type: object
      required: [window_s, answers, sampled, countries]
      properties:
        window_s: {type: number, description: How far back it reaches}
        answers: {type: integer, description: All in that time}
        sampled: {type: integer, description: Those of them in the sample}
        countries:
          type: array
          items:
            type: object
            required: [country, answers, sampled, share, regions]
            properties:
              country: {type: string, nullable: true, description: "ISO 3166-1, or null if unknown"}
              answers: {type: integer, description: An estimate}
              sampled: {type: integer}
              share: {type: number}
              regions:
                type: array
                items:
                  type: object
                  required: [region, share]
                  properties:
                    region: {type: string, nullable: true, description: "Null for a fallback or a zone's ALIAS"}
                    share: {type: number, description: Of the country's answers}
