openapi: 3.1.0
info:
  title: allot
  version: "1"
  license: {name: Apache 2.0, identifier: Apache-2.0}
  description: >-
    The HTTP API of the allot scheduler. In answers, times are Unix seconds, durations seconds, memory bytes, and what
    is absent or unknown is null. An answer has every key of its schema but those marked x-sometimes, and keys may be
    added. x-role is the least role that a route takes. Callers on the Unix socket, or behind a trusted sign-on proxy,
    need no token.
servers:
  - url: /
security:
  - token: []

paths:
  /api/v1/jobs:
    post:
      operationId: submitJob
      summary: Submit a job, or an array
      x-role: member
      parameters:
        - name: Idempotency-Key
          in: header
          schema: {type: string}
          description: >-
            The same key from the same user answers with the first job again. With another request it is refused
            (422).
      requestBody:
        required: true
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Submission"}
      responses:
        "201":
          description: The job, which is on disk
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        "200":
          description: For a dry run
          content:
            application/json:
              schema: {$ref: "#/components/schemas/DryRun"}
        default: {$ref: "#/components/responses/Error"}
    get:
      operationId: listJobs
      summary: List jobs, by id
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
        - {name: state, in: query, schema: {type: string}, description: "Several with commas"}
        - {name: team, in: query, schema: {type: string}, description: "With its subtree"}
        - {name: user, in: query, schema: {type: string}}
        - {name: mine, in: query, schema: {type: boolean}}
        - {name: name, in: query, schema: {type: string}, description: "A glob"}
        - {name: array, in: query, schema: {type: integer}}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "Leaves out the jobs that had ended by then"}
        - {name: last_ended, in: query, schema: {type: integer}, description: "Of the jobs that have ended, only so many of the latest, up to 500"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  jobs: {type: array, items: {$ref: "#/components/schemas/Job"}}
                  next_after: {type: [integer, "null"]}
                  ended_earlier: {type: integer, x-sometimes: true, description: "On the first page, how many last_ended leaves out"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}:
    get:
      operationId: getJob
      summary: Show a job
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/job"}
        - {$ref: "#/components/parameters/wait"}
        - {name: while, in: query, schema: {$ref: "#/components/schemas/JobState"}, description: "With wait, the state to wait out"}
      responses:
        "200":
          description: The job
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/result:
    get:
      operationId: getResult
      summary: Wait for a job or an array to end
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/job"}
        - {$ref: "#/components/parameters/wait"}
      responses:
        "200":
          description: For an array, a job that has not ended, else one that did not finish, else the first
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Job"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/why:
    get:
      operationId: explainJob
      summary: Say why a job waits, or what stopped it
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/job"}
        - {name: quick, in: query, schema: {type: boolean}, description: "With over 2,000 jobs that have not ended, give only the reason"}
      responses:
        "200":
          description: The explanation
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Why"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/cancel:
    post:
      operationId: cancelJobs
      summary: End jobs
      description: For its submitter, a manager of its team, or an administrator.
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/job"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                also: {type: array, items: {$ref: "#/components/schemas/JobName"}, description: "More jobs or arrays, all changed in one step"}
      responses:
        "200":
          description: The jobs that were changed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/hold:
    post:
      operationId: holdJobs
      summary: Keep waiting jobs from starting
      description: For its submitter, a manager of its team, or an administrator.
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/job"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                also: {type: array, items: {$ref: "#/components/schemas/JobName"}, description: "More jobs or arrays, all changed in one step"}
      responses:
        "200":
          description: The jobs that were changed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/release:
    post:
      operationId: releaseJobs
      summary: Put jobs that are on hold back in the queue
      description: For its submitter, a manager of its team, or an administrator. A job that waits and is not on hold is left out of the answer.
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/job"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                also: {type: array, items: {$ref: "#/components/schemas/JobName"}, description: "More jobs or arrays, all changed in one step"}
      responses:
        "200":
          description: The jobs that were changed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/priority:
    post:
      operationId: setPriority
      summary: Change the priority of waiting jobs
      description: For its submitter, a manager of its team, or an administrator.
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/job"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [priority]
              additionalProperties: false
              properties:
                priority: {type: integer}
                also: {type: array, items: {$ref: "#/components/schemas/JobName"}, description: "More jobs or arrays, all changed in one step"}
      responses:
        "200":
          description: The jobs that were changed
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/drill:
    post:
      operationId: drillJob
      summary: Stop a running job as the policy might, so that it is resumed
      description: >-
        For its submitter, a manager of its team, or an administrator. A drill that would cost another user work is
        refused, unless an administrator forces it.
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/job"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                dry_run: {$ref: "#/components/schemas/DryRunFlag"}
                force: {$ref: "#/components/schemas/ForceFlag"}
      responses:
        "200":
          description: The job
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Changed"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/logs:
    get:
      operationId: readLog
      summary: Read a job's output
      description: >-
        For its submitter or an administrator; a terminal's, for its submitter alone unless they asked for a log. Offsets
        count all that was ever written. Where the middle of a long log is gone, one line says how much.
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/job"}
        - {$ref: "#/components/parameters/wait"}
        - {name: offset, in: query, schema: {type: integer}, description: "From the end, if negative"}
      responses:
        "200":
          description: Up to 1 MiB. An empty answer for a job that has ended is the end.
          headers:
            Allot-Next-Offset: {schema: {type: integer}}
            Allot-Job-State: {schema: {$ref: "#/components/schemas/JobState"}}
          content:
            application/octet-stream: {}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/input:
    post:
      operationId: sendInput
      summary: Write to a job's pipe or terminal
      description: For its submitter alone.
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/job"}
      requestBody:
        content:
          application/octet-stream: {}
      responses:
        "200":
          description: How many bytes were taken. Send the rest again.
          content:
            application/json:
              schema:
                type: object
                properties:
                  accepted: {type: integer}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: endInput
      summary: End the input of a job's pipe
      description: For its submitter alone.
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/job"}
      responses:
        "200":
          description: Done
          content:
            application/json:
              schema:
                type: object
        default: {$ref: "#/components/responses/Error"}

  /api/v1/jobs/{id}/terminal:
    put:
      operationId: resizeTerminal
      summary: Resize a job's terminal
      description: For its submitter alone.
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/job"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                rows: {type: integer}
                columns: {type: integer}
      responses:
        "200":
          description: Done
          content:
            application/json:
              schema:
                type: object
        default: {$ref: "#/components/responses/Error"}

  /api/v1/teams:
    get:
      operationId: listTeams
      summary: Show each team in each pool, parents first
      x-role: read-only
      responses:
        "200":
          description: The teams
          content:
            application/json:
              schema:
                type: object
                properties:
                  window: {type: number}
                  teams: {type: array, items: {$ref: "#/components/schemas/Team"}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/top-ups:
    post:
      operationId: topUp
      summary: Add to a team's budget, for the present period
      description: For a manager above the team, or an administrator.
      x-role: member
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [team, gpu_hours]
              additionalProperties: false
              properties:
                team: {type: string}
                gpu_hours: {type: number}
      responses:
        "200":
          description: The team
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Team"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/nodes:
    get:
      operationId: listNodes
      summary: Show each node and its GPUs
      x-role: read-only
      responses:
        "200":
          description: The nodes
          content:
            application/json:
              schema:
                type: object
                properties:
                  nodes: {type: array, items: {$ref: "#/components/schemas/Node"}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/backend:
    get:
      operationId: getBackend
      summary: Show how the back end is, the jobs that it has refused, and what an observer would do
      x-role: read-only
      responses:
        "200":
          description: The back end
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Backend"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/nodes/{name}/drain:
    post:
      operationId: drainNode
      summary: Empty a node as minimum runtimes end and runs save
      x-role: administrator
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                dry_run: {$ref: "#/components/schemas/DryRunFlag"}
                force: {$ref: "#/components/schemas/ForceFlag"}
      responses:
        "200":
          description: The node
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Node"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/nodes/{name}/resume:
    post:
      operationId: resumeNode
      summary: End a drain or maintenance
      x-role: administrator
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                cancel_maintenance: {type: boolean, description: Also what is planned}
      responses:
        "200":
          description: The node
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Node"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/nodes/{name}/maintenance:
    post:
      operationId: planMaintenance
      summary: Have a node empty at a time
      x-role: administrator
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                from: {$ref: "#/components/schemas/Time"}
                until: {$ref: "#/components/schemas/Time"}
                for: {$ref: "#/components/schemas/Duration"}
                dry_run: {$ref: "#/components/schemas/DryRunFlag"}
                force: {$ref: "#/components/schemas/ForceFlag"}
      responses:
        "200":
          description: The node
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Node"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/gpus/{id}/resume:
    post:
      operationId: resumeGpu
      summary: Hand out again a GPU that had failed
      x-role: administrator
      parameters:
        - {name: id, in: path, required: true, schema: {type: string}, description: "The GPU's UUID"}
      responses:
        "200":
          description: Its node
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Node"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/services:
    get:
      operationId: listServices
      summary: Show each service's demand, forecast and replicas
      x-role: read-only
      responses:
        "200":
          description: The services
          content:
            application/json:
              schema:
                type: object
                properties:
                  services: {type: array, items: {$ref: "#/components/schemas/Service"}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/services/{name}/demand:
    post:
      operationId: giveDemand
      summary: Give a service's demand now
      description: For the service's user, a manager of its team, or an administrator.
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/name"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [demand]
              additionalProperties: false
              properties:
                demand: {type: number, description: In the unit of its per_replica}
      responses:
        "200":
          description: The service
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Service"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/reservations:
    get:
      operationId: listReservations
      summary: List the reservations that are not over
      x-role: read-only
      responses:
        "200":
          description: The reservations
          content:
            application/json:
              schema:
                type: object
                properties:
                  reservations: {type: array, items: {$ref: "#/components/schemas/Reservation"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: reserve
      summary: Reserve whole nodes for a team
      description: One that leaves a guarantee uncovered is refused, unless it is forced.
      x-role: administrator
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [name, team]
              additionalProperties: false
              properties:
                name: {type: string}
                team: {type: string}
                nodes: {type: array, items: {type: string}}
                gpus: {type: integer, description: In place of nodes}
                pool: {type: string}
                from: {$ref: "#/components/schemas/Time"}
                until: {$ref: "#/components/schemas/Time"}
                for: {$ref: "#/components/schemas/Duration"}
                days: {type: string, description: mon-fri}
                hours: {type: string, description: "08:00-20:00"}
                lend: {type: boolean}
                dry_run: {$ref: "#/components/schemas/DryRunFlag"}
                force: {$ref: "#/components/schemas/ForceFlag"}
      responses:
        "200":
          description: For a dry run
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Reservation"}
        "201":
          description: The reservation
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Reservation"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/reservations/{name}:
    delete:
      operationId: unreserve
      summary: Remove a reservation that is not in the policy
      x-role: administrator
      parameters:
        - {$ref: "#/components/parameters/name"}
      responses:
        "200":
          description: Its name
          content:
            application/json:
              schema:
                type: object
                properties:
                  removed: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/policy:
    get:
      operationId: getPolicy
      summary: Show the policy, as it was written
      x-role: read-only
      parameters:
        - {name: version, in: query, schema: {type: integer}, description: "By default the one in force"}
      responses:
        "200":
          description: The policy
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PolicyVersion"}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: applyPolicy
      summary: Put a policy in force
      x-role: administrator
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [text]
              additionalProperties: false
              properties:
                text: {type: string}
                source: {type: string, description: A name for messages}
                dry_run: {$ref: "#/components/schemas/DryRunFlag"}
                force: {$ref: "#/components/schemas/ForceFlag"}
      responses:
        "200":
          description: What changes, and for which jobs
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PolicyReview"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/policy/history:
    get:
      operationId: listPolicies
      summary: List the policy's versions
      x-role: read-only
      responses:
        "200":
          description: Oldest first
          content:
            application/json:
              schema:
                type: object
                properties:
                  versions: {type: array, items: {$ref: "#/components/schemas/PolicyVersion"}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/policy/rollback:
    post:
      operationId: rollBackPolicy
      summary: Put an earlier policy back in force
      x-role: administrator
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                version: {type: integer, description: By default the one before the latest}
                dry_run: {$ref: "#/components/schemas/DryRunFlag"}
                force: {$ref: "#/components/schemas/ForceFlag"}
      responses:
        "200":
          description: What changes, and for which jobs
          content:
            application/json:
              schema: {$ref: "#/components/schemas/PolicyReview"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/me:
    get:
      operationId: getCaller
      summary: Say who the caller is
      x-role: read-only
      responses:
        "200":
          description: The caller
          content:
            application/json:
              schema:
                type: object
                properties:
                  user: {type: string}
                  role: {$ref: "#/components/schemas/Role"}
                  via: {type: string, enum: [socket, admin-token, token, proxy, munge]}
                  teams: {type: array, items: {type: string}, description: Those that they may submit to}
                  manages: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/tokens:
    get:
      operationId: listTokens
      summary: List the caller's tokens, or everyone's for an administrator
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  tokens: {type: array, items: {$ref: "#/components/schemas/Token"}}
                  next_after: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: createToken
      summary: Make a token
      description: Not with a token, but for the admin token. For another user it takes the server's owner.
      x-role: read-only
      requestBody:
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                name: {type: string}
                user: {type: string, description: The caller by default}
                role: {$ref: "#/components/schemas/Role"}
                for: {$ref: "#/components/schemas/Duration", description: 90d by default}
      responses:
        "201":
          description: The token, with its secret
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/tokens/{id}:
    delete:
      operationId: revokeToken
      summary: Revoke a token
      description: For its user or an administrator.
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The token
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Token"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/audit:
    get:
      operationId: listChanges
      summary: List the caller's changes, or everyone's for an administrator
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
        - {name: user, in: query, schema: {type: string}}
        - {name: action, in: query, schema: {type: string}, description: "job.cancel, or job for all of its kind"}
        - {name: since, in: query, schema: {$ref: "#/components/schemas/Time"}}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  entries: {type: array, items: {$ref: "#/components/schemas/AuditEntry"}}
                  next_after: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/events:
    get:
      operationId: listEvents
      summary: List or follow events
      description: >-
        With "Accept: text/event-stream" it is a stream of server-sent events, from now unless after is given.
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
        - {$ref: "#/components/parameters/wait"}
        - name: Last-Event-ID
          in: header
          schema: {type: string}
          description: Where a stream goes on
      responses:
        "200":
          description: A page, or a stream
          content:
            text/event-stream: {}
            application/json:
              schema:
                type: object
                properties:
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
                  next_after: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/usage:
    get:
      operationId: listUsage
      summary: Total the GPU time of runs, pruned ones included
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
        - {name: by, in: query, schema: {type: string}, description: "With commas: day, month, team, user, pool"}
        - {name: from, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}}
        - {name: team, in: query, schema: {type: string}, description: "With its subtree"}
        - {name: user, in: query, schema: {type: string}}
      responses:
        "200":
          description: A page. What is not in by is null.
          content:
            application/json:
              schema:
                type: object
                properties:
                  usage: {type: array, items: {$ref: "#/components/schemas/Usage"}}
                  next_after: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/webhooks:
    get:
      operationId: listWebhooks
      summary: List the webhooks
      x-role: administrator
      parameters:
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: A page
          content:
            application/json:
              schema:
                type: object
                properties:
                  webhooks: {type: array, items: {$ref: "#/components/schemas/Webhook"}}
                  next_after: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: addWebhook
      summary: Have events posted to an address
      x-role: administrator
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [url]
              additionalProperties: false
              properties:
                url: {type: string}
                events: {type: array, items: {$ref: "#/components/schemas/EventKind"}}
      responses:
        "201":
          description: The webhook, with its secret
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Webhook"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/webhooks/{id}:
    get:
      operationId: getWebhook
      summary: Show a webhook, or wait for its test
      x-role: administrator
      parameters:
        - {$ref: "#/components/parameters/id"}
        - {$ref: "#/components/parameters/wait"}
      responses:
        "200":
          description: The webhook
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Webhook"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: removeWebhook
      summary: Remove a webhook
      x-role: administrator
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The webhook
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Webhook"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/webhooks/{id}/test:
    post:
      operationId: testWebhook
      summary: Send a webhook a test
      x-role: administrator
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: The webhook
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Webhook"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/status:
    get:
      operationId: getStatus
      summary: Say how the server is
      x-role: read-only
      responses:
        "200":
          description: The server
          content:
            application/json:
              schema:
                type: object
                properties:
                  version: {type: string}
                  user: {type: string, description: Whom it runs as}
                  time: {type: number}
                  clock_skew: {type: number, description: How far the system's clock is ahead of the server's}
                  disk_free: {type: integer}
                  takes_jobs: {type: boolean, description: False when the disk is nearly full}
                  policy_file_refused: {type: [string, "null"], description: Why the file that it watches is not applied}
                  last_event: {type: integer}
                  plans: {type: array, items: {$ref: "#/components/schemas/PlannedPool"}}
                  not_enforced: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/openapi.json:
    get:
      operationId: getOpenApi
      summary: This document
      x-role: read-only
      responses:
        "200":
          description: As JSON
          content:
            application/json:
              schema:
                type: object
        default: {$ref: "#/components/responses/Error"}

  /healthz:
    get:
      operationId: getHealth
      summary: Answer while the server is up and can write to its database, and otherwise with 503
      security: []
      responses:
        "200":
          description: It is
          content:
            application/json:
              schema:
                type: object
                properties:
                  status: {type: string, enum: [ok]}
        default: {$ref: "#/components/responses/Error"}

  /metrics:
    get:
      operationId: getMetrics
      summary: Give the metrics
      x-role: read-only
      responses:
        "200":
          description: In Prometheus's text format
          content:
            text/plain: {}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token: {type: http, scheme: bearer}

  parameters:
    job:
      name: id
      in: path
      required: true
      schema: {type: string}
      description: >-
        12, or 12_3 for a job of an array. On Slurm, its id there too, such as 4712, 4712_3 or 4712+0; `allot:` or
        `slurm:` before an id says whose it is. A 404 with the header `Allot-Not-Yet` may be for a job that Slurm has only
        just been given.
    id:
      name: id
      in: path
      required: true
      schema: {type: integer}
    name:
      name: name
      in: path
      required: true
      schema: {type: string}
    after:
      name: after
      in: query
      schema: {type: integer}
      description: The next_after of the page before
    limit:
      name: limit
      in: query
      schema: {type: integer}
      description: Up to 500, which is the default
    wait:
      name: wait
      in: query
      schema: {$ref: "#/components/schemas/Duration"}
      description: Puts the answer off until there is news, for a minute at most

  responses:
    Error:
      description: A refusal or a failure
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Error"}

  schemas:
    JobName: {type: [integer, string], description: "12, or 12_3 for a job of an array"}
    Duration: {type: [number, string], description: "Seconds, or a form such as 1h30m"}
    Time: {type: [number, string], description: "Unix seconds, ISO 8601, now, or a form such as +2h"}
    Quantity: {type: [number, string], description: "A number, or a form such as 500m or 64GiB"}
    Role: {type: string, enum: [read-only, member, administrator]}
    JobState: {type: string, enum: [waiting, running, stopping, finished, failed, cancelled, stopped]}
    Outcome:
      type: string
      enum: [running, finished, preempted, reclaimed, reserved, limit, budget, drained, idle, time-limit, node-failed,
             cancelled, drilled, scaled, refused]
    Reason:
      type: [string, "null"]
      enum: [on-hold, dependencies, array-full, budget-spent, needs-guarantee, at-limit, victims-stopping,
             minimum-runtimes, held-for-another, nodes-closed, capacity-taken, no-room, no-suitable-nodes, planned,
             not-ready, unsaved-work, not-lent, no-domain, null]
    EventKind:
      type: string
      enum: [job.submitted, job.started, job.stopped, job.requeued, job.ended, job.idle, budget.low, budget.spent,
             gpu.out, gpu.back, job.refused, would.start, would.stop, request.made, request.decided, request.changed,
             request.expired, policy.changed, review.due, guarantee.late, order.late]

    Error:
      type: object
      properties:
        error: {type: string, description: "What was wrong, and what to do"}

    Submission:
      type: object
      required: [gpus]
      additionalProperties: false
      properties:
        command: {type: array, items: {type: string}, description: "The program and its arguments. Required, unless there is an image."}
        image: {type: string, description: "On Kubernetes. Its own program, directory and environment are then the defaults."}
        gpus: {type: number, description: "A whole number, which may be 0. On placeholder GPUs, also 0.01 to 0.99."}
        team: {type: string, description: By default the caller's only one}
        name: {type: string}
        project: {type: string}
        nodes: {type: integer}
        within: {type: string, description: "A level of the network, such as rack. All its nodes lie in one domain of it."}
        within_for: {$ref: "#/components/schemas/Duration"}
        segment: {type: integer, description: Only each so many of its nodes lie within one domain}
        resources: {type: string, description: "Named resources, for the whole job: rdma=1,scratch=100GiB"}
        cpus: {$ref: "#/components/schemas/Quantity"}
        memory: {$ref: "#/components/schemas/Quantity"}
        pool: {type: string, description: "Choices, best first: a|b"}
        gpu_model: {type: string, description: "Choices, best first: H100|A100"}
        gpu_memory: {$ref: "#/components/schemas/Quantity"}
        data: {type: string}
        class: {type: string, enum: [interactive, training, batch, serving]}
        tier: {type: string}
        priority: {type: integer}
        min_runtime: {$ref: "#/components/schemas/Duration"}
        time_limit: {$ref: "#/components/schemas/Duration"}
        deadline: {$ref: "#/components/schemas/Time"}
        grace: {$ref: "#/components/schemas/Duration"}
        resumable: {type: boolean}
        preemptible: {type: boolean}
        checkpoints: {type: boolean, description: "It saves when it gets SIGTERM. False by default, unless its class says so."}
        checkpoint_every: {$ref: "#/components/schemas/Duration"}
        checkpoint_dir: {type: string, description: "A new file there, once complete, is a save. %j is the job's id, %A its array's, %a its index."}
        max_loss: {type: [number, string], description: "A duration, or unlimited. It counts only if it is above the policy's."}
        umask: {type: string, description: "In octal: 077"}
        output: {type: string, description: "A file that gets all its output too, with the same patterns"}
        log_terminal: {type: boolean, description: Keep a terminal's output as any job's}
        directory: {type: string, description: Absolute. By default the home of the user that it runs as.}
        environment: {type: object, additionalProperties: {type: string}, description: "By default PATH, HOME and a few more"}
        after: {type: array, items: {$ref: "#/components/schemas/JobName"}, description: Jobs or arrays that must finish first}
        array: {type: string, description: "0-9, 1,3,5, or 0-9%2 for two at a time"}
        retries: {type: integer}
        on_hold: {type: boolean}
        mail: {type: string, description: An address to warn}
        input: {type: string, enum: [none, pipe, terminal]}
        rows: {type: integer}
        columns: {type: integer}
        dry_run: {type: boolean, description: "Answer whether it would start, and store nothing"}

    Job:
      type: object
      properties:
        id: {type: integer}
        label: {type: string, description: "15, or 12_3 in an array"}
        outside: {type: [string, "null"], description: "What Slurm or Kubernetes calls it, if it was submitted there"}
        name: {type: [string, "null"]}
        team: {type: string}
        user: {type: string}
        state: {$ref: "#/components/schemas/JobState"}
        exit_code: {type: [integer, "null"], description: Of the run that ended the job}
        reason: {$ref: "#/components/schemas/Reason"}
        message: {type: [string, "null"], description: "Why it waits, is stopping, or was cancelled or stopped"}
        submitted: {type: number}
        ended: {type: [number, "null"]}
        command: {type: [array, "null"], items: {type: string}, description: Null unless the caller submitted it or is an administrator}
        directory: {type: [string, "null"], description: Likewise}
        image: {type: [string, "null"], description: Likewise}
        input: {type: string, enum: [none, pipe, terminal]}
        checkpoint_dir: {type: [string, "null"], description: Null unless the caller may see its command}
        output: {type: [string, "null"], description: Likewise}
        held_by: {type: [string, "null"], description: Who else put it on hold; only a manager or an administrator can then release it}
        retries: {type: integer}
        retries_used: {type: integer}
        gpus: {type: number}
        cpus: {type: [number, "null"]}
        memory: {type: integer}
        resources: {type: [string, "null"], description: As in a submission}
        nodes: {type: [integer, "null"]}
        within: {type: [string, "null"]}
        within_for: {type: [number, "null"], description: After waiting this long it takes any place}
        segment: {type: [integer, "null"]}
        pool: {type: [string, "null"]}
        gpu_model: {type: [string, "null"]}
        gpu_memory: {type: integer}
        data: {type: [string, "null"]}
        project: {type: [string, "null"]}
        class: {type: string, enum: [interactive, training, batch, serving]}
        tier: {type: string}
        priority: {type: integer}
        deadline: {type: [number, "null"]}
        min_runtime: {type: number}
        time_limit: {type: [number, "null"]}
        grace: {type: number}
        resumable: {type: boolean}
        preemptible: {type: boolean}
        checkpoints: {type: boolean}
        checkpoint_every: {type: [number, "null"]}
        max_loss: {type: [number, string], description: "Seconds, or unlimited"}
        saving: {type: string, enum: [never, periodically, when-stopped, not-needed], description: As it has declared}
        stop_cost: {type: [string, "null"], description: "What a stop would cost it, in words. Null once it has ended."}
        on_hold: {type: boolean}
        after: {type: array, items: {type: integer}}
        array:
          type: [object, "null"]
          properties:
            id: {type: integer}
            index: {type: integer}
            max_running: {type: [integer, "null"]}
        service: {type: [string, "null"], description: That it is a replica of}
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}

    Run:
      type: object
      properties:
        number: {type: integer}
        start: {type: number}
        stop: {type: [number, "null"], description: When it was told to}
        end: {type: [number, "null"]}
        outcome: {$ref: "#/components/schemas/Outcome"}
        for: {type: [integer, "null"], description: The job that it gave way to}
        message: {type: [string, "null"]}
        exit_code: {type: [integer, "null"]}
        nodes: {type: array, items: {$ref: "#/components/schemas/Part"}}
        pool: {type: string}
        tier: {type: string}
        express: {type: boolean}
        min_runtime_end: {type: number}
        charged: {type: number, description: Seconds}
        allocated: {type: number, description: GPU-seconds that it was allocated}
        measured: {type: number, description: "Of those, how many had a reading"}
        active: {type: [number, "null"], description: "Of those measured, how many were in use"}
        peak_gpu_memory: {type: [integer, "null"]}
        last_save: {type: [number, "null"]}
        unsaved: {type: [number, "null"], description: Seconds of work that a stop would destroy. Null once it has ended.}
        protected: {type: boolean, description: That is more than its job's max_loss}
        forced_from: {type: [number, "null"], description: From when an administrator's order may stop it all the same}
        save_problem: {type: [string, "null"], description: "Why its saves cannot be watched, for whoever may see its command"}
        lost: {type: number, description: Seconds of work that its end destroyed}

    Part:
      type: object
      properties:
        name: {type: string}
        gpus: {type: number}
        gpu: {type: integer, x-sometimes: true, description: "For a fraction: which of the node's shared GPUs it lies on, from 0"}

    Why:
      description: The line, the estimate and the advice are there only while the job waits.
      type: object
      properties:
        id: {type: integer}
        label: {type: string}
        state: {$ref: "#/components/schemas/JobState"}
        outside: {type: [string, "null"], description: As for a job}
        exit_code: {type: [integer, "null"]}
        reason: {$ref: "#/components/schemas/Reason"}
        text: {type: [string, "null"]}
        jobs_ahead: {type: integer, x-sometimes: true}
        ahead: {type: array, items: {$ref: "#/components/schemas/JobAhead"}, x-sometimes: true}
        estimate: {$ref: "#/components/schemas/Estimate", x-sometimes: true}
        advice: {type: array, items: {$ref: "#/components/schemas/Advice"}, x-sometimes: true}
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        exceptions: {$ref: "#/components/schemas/RequestMentions", x-sometimes: true}

    DryRun:
      description: The explanation is there only if the job would wait.
      type: object
      properties:
        team: {type: string}
        starts_now: {type: boolean}
        stop_cost: {type: string}
        reason: {$ref: "#/components/schemas/Reason", x-sometimes: true}
        text: {type: string, x-sometimes: true}
        jobs_ahead: {type: integer, x-sometimes: true}
        ahead: {type: array, items: {$ref: "#/components/schemas/JobAhead"}, x-sometimes: true}
        estimate: {$ref: "#/components/schemas/Estimate", x-sometimes: true}
        advice: {type: array, items: {$ref: "#/components/schemas/Advice"}, x-sometimes: true}

    JobAhead:
      type: object
      properties:
        id: {type: integer}
        team: {type: string}
        gpus: {type: number}
        because:
          type: string
          enum: [guarantee, express, tier, share, priority, deadline, user, age, own-team, service]

    Estimate:
      type: [object, "null"]
      properties:
        start: {type: number}
        bound: {type: boolean, description: "True if it starts by then, false if it probably starts then"}

    Advice:
      type: object
      properties:
        change: {type: object, description: Keys of a submission}
        express: {type: boolean}
        starts_now: {type: boolean}

    Changed:
      type: object
      properties:
        changed: {type: array, items: {$ref: "#/components/schemas/ChangedJob"}}
        at_stake: {$ref: "#/components/schemas/AtStake", x-sometimes: true, description: Only for a drill}

    ChangedJob:
      type: object
      properties:
        id: {type: integer}
        label: {type: string}
        state: {$ref: "#/components/schemas/JobState"}
        outside: {type: [string, "null"], x-sometimes: true, description: "As for a job, on a cluster"}

    Team:
      type: object
      properties:
        team: {type: string}
        pool: {type: string}
        guarantee: {type: integer}
        limit: {type: [integer, "null"]}
        held: {type: number}
        best_effort: {type: number}
        borrowed: {type: number}
        lent: {type: number}
        share: {type: number, description: "From 0 to 1, among its siblings"}
        use: {type: number, description: "Likewise, of GPU time beyond guarantees"}
        used_gpu_hours: {type: number}
        waiting_jobs: {type: integer}
        waiting_gpus: {type: number}
        exceptions: {$ref: "#/components/schemas/RequestMentions", x-sometimes: true}
        budget:
          type: [object, "null"]
          properties:
            gpu_hours: {type: number}
            spent: {type: number}
            left: {type: number}
            from: {type: [number, "null"]}
            until: {type: [number, "null"]}
            then: {type: string, enum: [best-effort, wait]}

    Node:
      type: object
      properties:
        name: {type: string}
        state: {type: string, enum: [up, draining, drained, maintenance, failed]}
        pool: {type: string}
        model: {type: [string, "null"]}
        gpus: {type: integer}
        free: {type: number}
        taken: {type: integer, description: "GPUs that have failed, or that others are using"}
        gpu_memory: {type: [integer, "null"]}
        cpus: {type: [number, "null"]}
        memory: {type: [integer, "null"]}
        resources: {type: [string, "null"], description: "Named resources: rdma=2,scratch=4096GiB"}
        domains: {type: object, additionalProperties: {type: string}, description: "By level of the network, the rack included"}
        jobs: {type: array, items: {$ref: "#/components/schemas/Holder"}}
        devices: {type: array, items: {$ref: "#/components/schemas/Gpu"}}
        outage:
          type: [object, "null"]
          properties:
            kind: {type: string, enum: [drain, maintenance, failure]}
            from: {type: number}
            until: {type: [number, "null"]}
        reservation: {type: [string, "null"]}
        empty_by: {type: [number, "null"], description: Null while a protected run has no end and no save in sight}
        at_stake: {$ref: "#/components/schemas/AtStake", x-sometimes: true, description: Only in the answer to an order}
        maintenance: {$ref: "#/components/schemas/Span", x-sometimes: true, description: Only in the answer that plans it}

    Span:
      type: object
      properties:
        from: {type: number}
        until: {type: [number, "null"]}

    Holder:
      type: object
      properties:
        id: {type: integer}
        label: {type: string}
        team: {type: string}
        user: {type: string}
        gpus: {type: number}
        stopping: {type: boolean}

    Gpu:
      type: object
      properties:
        id: {type: string}
        state: {type: string, enum: [ok, foreign, failed]}
        cause: {type: [string, "null"]}
        job: {type: [integer, "null"]}
        activity: {type: [number, "null"], description: From 0 to 1}
        memory_used: {type: [integer, "null"]}
        fractions:
          type: array
          x-sometimes: true
          description: Of a shared GPU, each job on it, with its part. The key job names one of them.
          items:
            type: object
            properties:
              job: {type: integer}
              gpus: {type: number}

    Reservation:
      type: object
      properties:
        name: {type: string}
        team: {type: string}
        nodes: {type: array, items: {type: string}}
        from: {type: [number, "null"]}
        until: {type: [number, "null"]}
        when: {type: string}
        open: {type: boolean}
        lend: {type: boolean}
        in_policy: {type: boolean}
        at_stake: {$ref: "#/components/schemas/AtStake", x-sometimes: true, description: Only in the answer that makes it}
        uncovered: {type: array, items: {type: string}, x-sometimes: true, description: "Likewise: the guarantees that it leaves too few GPUs for"}

    PolicyVersion:
      type: object
      properties:
        version: {type: integer}
        applied: {type: number}
        user: {type: string}
        source: {type: string}
        text: {type: string, x-sometimes: true, description: Left out of the history}

    PolicyReview:
      type: object
      properties:
        applied: {type: boolean}
        version: {type: integer, description: The one in force}
        changes: {type: array, items: {type: string}}
        warnings: {type: array, items: {type: string}}
        effects: {type: array, items: {$ref: "#/components/schemas/Effect"}}
        at_stake: {$ref: "#/components/schemas/AtStake"}

    Effect:
      type: object
      properties:
        id: {type: integer}
        label: {type: string}
        team: {type: string}
        gpus: {type: number}
        effect: {type: string, enum: [stops, starts, becomes-best-effort, loses-tier, cannot-start]}
        time: {type: [number, "null"]}
        outcome: {type: [string, "null"]}
        message: {type: [string, "null"]}

    Token:
      type: object
      properties:
        id: {type: integer}
        name: {type: [string, "null"]}
        user: {type: string}
        role: {$ref: "#/components/schemas/Role"}
        state: {type: string, enum: [valid, expired, revoked]}
        created: {type: number}
        created_by: {type: string}
        expires: {type: number}
        revoked: {type: [number, "null"]}
        token: {type: string, x-sometimes: true, description: "The secret, only in the answer that makes it"}

    AuditEntry:
      type: object
      properties:
        id: {type: integer}
        time: {type: number}
        user: {type: string}
        via: {type: string, description: "socket, admin-token, token 3, proxy, munge, or what the server did by itself"}
        action: {type: string, description: Such as job.cancel}
        text: {type: string}

    Backend:
      type: object
      properties:
        name: {type: string, enum: [local, slurm, kubernetes]}
        observes: {type: boolean}
        trouble: {type: [string, "null"], description: Why nothing is decided for now}
        not_enforced: {type: array, items: {type: string}}
        refused:
          type: array
          description: Up to 500 of the jobs of Slurm or Kubernetes that allot has not admitted
          items:
            type: object
            properties:
              outside: {type: string}
              home: {type: [string, "null"], description: Its account or namespace}
              user: {type: string}
              running: {type: boolean, description: "If so, it counts as used capacity and for no team"}
              why: {type: string}
        would:
          type: array
          description: Up to 500 of the starts and stops that an observer would make now
          items:
            type: object
            properties:
              job: {type: integer}
              outside: {type: [string, "null"]}
              team: {type: string}
              gpus: {type: number}
              action: {type: string, enum: [start, stop]}
              since: {type: number}
              text: {type: string}

    Event:
      type: object
      properties:
        id: {type: integer}
        time: {type: number}
        kind: {$ref: "#/components/schemas/EventKind"}
        job: {type: [integer, "null"]}
        team: {type: [string, "null"]}
        user: {type: [string, "null"]}
        message: {type: string}
        details: {type: object, description: Depends on the kind}

    Usage:
      type: object
      properties:
        period: {type: [string, "null"], description: 2027-03 or 2027-03-01}
        team: {type: [string, "null"]}
        user: {type: [string, "null"]}
        pool: {type: [string, "null"]}
        runs: {type: integer}
        allocated: {type: number, description: "GPU-seconds, as are the rest"}
        charged: {type: number}
        lost: {type: number, description: "Of that allocated, the part whose work a stop or a node's failure destroyed"}
        measured: {type: number}
        active: {type: [number, "null"]}

    Webhook:
      type: object
      properties:
        id: {type: integer}
        url: {type: string, description: Without its credentials and query}
        events: {type: array, items: {$ref: "#/components/schemas/EventKind"}}
        created: {type: number}
        created_by: {type: string}
        backlog: {type: integer}
        dropped: {type: integer}
        failing: {type: boolean}
        last_failure:
          type: [object, "null"]
          properties:
            time: {type: number}
            message: {type: string}
        test:
          type: [object, "null"]
          properties:
            state: {type: string, enum: [pending, passed, failed]}
            message: {type: [string, "null"]}
        secret: {type: string, x-sometimes: true, description: Only in the answer that adds it}

    PlannedPool:
      type: object
      properties:
        pool: {type: string}
        followed: {type: boolean, description: False while the ordinary line serves it}
        made: {type: [number, "null"]}
        failure: {type: [string, "null"]}

    Service:
      type: object
      properties:
        name: {type: string}
        team: {type: string}
        gpus: {type: number, description: Of each replica}
        demand: {type: [number, "null"], description: The latest}
        demand_time: {type: [number, "null"]}
        quiet: {type: boolean}
        forecast: {type: [number, "null"], description: The high demand that it prepares for}
        wanted: {type: integer}
        waiting: {type: integer}
        warming: {type: integer}
        serving: {type: integer}
        crashes: {type: integer, description: In a row}
        retry: {type: [number, "null"], description: No replica is submitted before this}
        problem: {type: [string, "null"], description: "Why its demand cannot be read, or a replica is refused"}
        accuracy:
          type: [object, "null"]
          properties:
            horizon: {type: number}
            scored: {type: integer}
            forecast: {$ref: "#/components/schemas/Score"}
            naive: {$ref: "#/components/schemas/Score"}
        replicas: {type: array, items: {$ref: "#/components/schemas/Replica"}}

    Score:
      type: object
      properties:
        error: {type: number, description: Mean absolute}
        pinball: {type: number}
        coverage: {type: number, description: From 0 to 1}

    Replica:
      type: object
      properties:
        job: {type: integer}
        index: {type: [integer, "null"], description: "Its ALLOT_REPLICA. A pod of a Deployment has none."}
        node: {type: string}
        state: {type: string, enum: [warming, serving, stopping]}
