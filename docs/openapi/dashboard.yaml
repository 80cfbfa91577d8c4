paths:
  /api/v1/session:
    get:
      operationId: getSession
      summary: Say whether the caller is known, without refusing one who is not
      security: []
      responses:
        "200":
          description: Who it is
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: logIn
      summary: Exchange a token, or the code of a login link, for a session's key
      description: >-
        Send either as `Authorization: Bearer`. Each later request then needs `Allot-Page: KEY`, with the key of this
        answer. No cookie is set, and none is read.
      x-role: read-only
      responses:
        "201":
          description: The session, with its key
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: logOut
      summary: End the session
      x-role: read-only
      responses:
        "200":
          description: No session
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Session"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/login-links:
    post:
      operationId: makeLoginLink
      summary: Make a link that logs the caller in to the dashboard, once
      x-role: read-only
      responses:
        "201":
          description: The link
          content:
            application/json:
              schema:
                type: object
                properties:
                  origin: {type: [string, "null"], description: Where the server listens on TCP}
                  path: {type: string, description: "/#/login?code=CODE"}
                  expires: {type: number}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/changes:
    get:
      operationId: awaitChange
      summary: Learn that something has changed
      description: Readings of GPUs and the passing of time are not changes.
      x-role: read-only
      parameters:
        - {name: after, in: query, schema: {type: integer}, description: The version that was last seen}
        - {$ref: "#/components/parameters/wait"}
      responses:
        "200":
          description: A number that differs after each event and each change that someone makes
          content:
            application/json:
              schema:
                type: object
                properties:
                  version: {type: integer}
                  time: {type: number, description: The server's}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/cluster:
    get:
      operationId: getCluster
      summary: Show each GPU and what it does now
      x-role: read-only
      responses:
        "200":
          description: The cluster
          content:
            application/json:
              schema:
                type: object
                properties:
                  time: {type: number}
                  nodes: {type: array, items: {$ref: "#/components/schemas/MappedNode"}}
                  jobs: {type: array, items: {$ref: "#/components/schemas/RunningJob"}}
                  waiting_jobs: {type: integer}
                  waiting_gpus: {type: number}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/line:
    get:
      operationId: getLine
      summary: List a part of the waiting jobs, in the order of their turns
      description: >-
        Jobs whose victims are stopping come first, then each pool's queue, then those that are on hold or wait for
        something else. The order is that of this moment: each start changes the standings.
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/rowTeam"}
        - {$ref: "#/components/parameters/rowUser"}
        - {$ref: "#/components/parameters/rowSearch"}
        - {name: pool, in: query, schema: {type: string}}
        - {$ref: "#/components/parameters/rowOffset"}
        - {$ref: "#/components/parameters/rowLimit"}
      responses:
        "200":
          description: The part
          content:
            application/json:
              schema:
                type: object
                properties:
                  time: {type: number}
                  total: {type: integer, description: The jobs that match}
                  gpus: {type: number, description: What they ask for}
                  jobs: {type: array, items: {$ref: "#/components/schemas/WaitingJob"}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/job-rows:
    get:
      operationId: getJobRows
      summary: List a part of all jobs in brief, the newest first
      x-role: read-only
      parameters:
        - {name: state, in: query, schema: {$ref: "#/components/schemas/JobState"}}
        - {name: on_hold, in: query, schema: {type: boolean}, description: "Only the waiting jobs that are on hold, or only those that are not"}
        - {$ref: "#/components/parameters/rowTeam"}
        - {$ref: "#/components/parameters/rowUser"}
        - {$ref: "#/components/parameters/rowSearch"}
        - {$ref: "#/components/parameters/rowOffset"}
        - {$ref: "#/components/parameters/rowLimit"}
      responses:
        "200":
          description: The part
          content:
            application/json:
              schema:
                type: object
                properties:
                  time: {type: number}
                  total: {type: integer, description: The jobs that match}
                  jobs: {type: array, items: {$ref: "#/components/schemas/JobRow"}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/policy/words:
    get:
      operationId: getPolicyInWords
      summary: Say the policy in force in plain words, without its exceptions
      x-role: read-only
      responses:
        "200":
          description: Its rules for everyone, and each team's
          content:
            application/json:
              schema:
                type: object
                properties:
                  sections:
                    type: array
                    items:
                      type: object
                      properties:
                        title: {type: string}
                        sentences: {type: array, items: {type: string}}
                  teams:
                    type: array
                    description: Parents before their children
                    items:
                      type: object
                      properties:
                        team: {type: string}
                        sentences: {type: array, items: {type: string}}
                  tiers: {type: array, items: {type: string}, description: "All of them, the highest first"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/plans:
    get:
      operationId: getPlans
      summary: Show the present plan of each planned pool, and each service's forecast
      x-role: read-only
      responses:
        "200":
          description: What is foreseen
          content:
            application/json:
              schema:
                type: object
                properties:
                  time: {type: number}
                  pools: {type: array, items: {$ref: "#/components/schemas/PoolPlan"}}
                  services: {type: array, items: {$ref: "#/components/schemas/ServiceOutlook"}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    session: {type: apiKey, in: header, name: Allot-Page}

  parameters:
    rowTeam: {name: team, in: query, schema: {type: string}, description: With its subtree}
    rowUser: {name: user, in: query, schema: {type: string}}
    rowSearch: {name: search, in: query, schema: {type: string}, description: "The id of a job or an array, such as 12 or 12_3, or a part of its name or its user's, in any case"}
    rowOffset: {name: offset, in: query, schema: {type: integer}, description: How many of those that match to leave out}
    rowLimit: {name: limit, in: query, schema: {type: integer}, description: "Up to 200; 50 by default"}

  schemas:
    Session:
      type: object
      properties:
        user: {type: [string, "null"], description: Null for a caller who is not known}
        expires: {type: [number, "null"], description: "Null without a key, as behind the sign-on proxy: there is then no logging out"}
        key: {type: string, x-sometimes: true, description: Only in the answer to a login}
        reason: {type: string, x-sometimes: true, description: Why the key that was sent no longer serves}

    MappedNode:
      type: object
      properties:
        name: {type: string}
        state: {type: string, enum: [up, draining, drained, maintenance, failed]}
        pool: {type: string}
        model: {type: [string, "null"]}
        rack: {type: [string, "null"]}
        domains: {type: object, additionalProperties: {type: string}, description: As in the list of nodes}
        resources: {type: [string, "null"], description: Likewise}
        gpu_memory: {type: [integer, "null"]}
        reservation: {type: [string, "null"], description: The one that is open}
        free: {type: number, description: "As in the list of nodes: the GPUs that nothing uses, even while the node is closed"}
        outage:
          type: [object, "null"]
          description: The one in force, or else the next
          properties:
            kind: {type: string, enum: [drain, maintenance, failure]}
            from: {type: [number, "null"]}
            until: {type: [number, "null"]}
        empty_by: {type: [number, "null"], description: "If it took nothing new. Null while a protected run has no end and no save in sight."}
        gpus: {type: array, items: {$ref: "#/components/schemas/MappedGpu"}}

    MappedGpu:
      type: object
      properties:
        state:
          type: string
          enum: [free, held, foreign, out]
          description: Foreign is in use by something that allot did not start. Out has failed, or its node is closed.
        job: {type: [integer, "null"], description: One of the answer's jobs}
        activity: {type: [number, "null"], description: From 0 to 1}
        memory_used: {type: [integer, "null"]}
        idle: {type: [boolean, "null"], description: Null unless a run has it and it has a reading}
        cause: {type: [string, "null"], description: Why it is foreign or out}
        fractions:
          type: array
          x-sometimes: true
          description: Of a shared GPU, each job on it, with its part. The key job names one of them.
          items:
            type: object
            properties:
              job: {type: integer}
              gpus: {type: number}

    RunningJob:
      type: object
      properties:
        id: {type: integer}
        label: {type: string}
        name: {type: [string, "null"]}
        team: {type: string}
        user: {type: string}
        gpus: {type: number}
        class: {type: string}
        tier: {type: string}
        standing: {type: string, enum: [guaranteed, borrowed, best-effort], description: "Borrowed is by its own team's guarantee, and never in that team's reservation"}
        start: {type: number}
        min_runtime_end: {type: [number, "null"]}
        stopping: {type: boolean}

    WaitingJob:
      type: object
      properties:
        id: {type: integer}
        label: {type: string}
        name: {type: [string, "null"]}
        team: {type: string}
        user: {type: string}
        gpus: {type: number}
        class: {type: string}
        tier: {type: string}
        priority: {type: integer}
        submitted: {type: number}
        pool: {type: [string, "null"], description: "The first that could take it"}
        place: {type: [integer, "null"], description: "From 1, in that pool's line. Null for a job that is not in it."}
        reason: {$ref: "#/components/schemas/Reason"}
        message: {type: [string, "null"], description: The reason in words}
        estimate: {$ref: "#/components/schemas/Estimate"}

    JobRow:
      type: object
      properties:
        id: {type: integer}
        label: {type: string}
        name: {type: [string, "null"]}
        team: {type: string}
        user: {type: string}
        gpus: {type: number}
        class: {type: string}
        tier: {type: string}
        state: {$ref: "#/components/schemas/JobState"}
        on_hold: {type: boolean}
        exit_code: {type: [integer, "null"]}
        submitted: {type: number}
        start: {type: [number, "null"], description: Of its first run}
        ended: {type: [number, "null"]}
        runs: {type: integer}

    PoolPlan:
      type: object
      properties:
        pool: {type: string}
        gpus: {type: integer}
        followed: {type: boolean, description: False while the ordinary line serves it}
        made: {type: [number, "null"]}
        failure: {type: [string, "null"]}
        step: {type: number}
        horizon: {type: number}
        jobs: {type: array, items: {$ref: "#/components/schemas/PlannedJob"}, description: "Those that run, and then those with a planned start"}
        left_out: {type: integer, description: Waiting jobs that have no planned start}

    PlannedJob:
      type: object
      properties:
        id: {type: integer}
        label: {type: string}
        name: {type: [string, "null"]}
        team: {type: string}
        user: {type: string}
        gpus: {type: number}
        class: {type: string}
        tier: {type: string}
        running: {type: boolean}
        start: {type: number}
        end: {type: [number, "null"], description: "A forecast. A replica has none."}
        deadline: {type: [number, "null"]}

    ServiceOutlook:
      type: object
      properties:
        name: {type: string}
        team: {type: string}
        per_replica: {type: number, description: The demand that one replica meets}
        past:
          type: array
          description: The last two days
          items:
            type: object
            properties:
              time: {type: number}
              demand: {type: number}
        ahead:
          type: array
          description: The next day. Empty before the first sample.
          items:
            type: object
            properties:
              time: {type: number}
              expected: {type: number}
              high: {type: number, description: The demand that it prepares for}
              replicas: {type: integer}
