paths:
  /api/v1/report:
    get:
      operationId: getReport
      summary: Report on a period
      x-role: read-only
      parameters:
        - {name: from, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "30 days before until, by default"}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "Now, by default"}
        - {name: by, in: query, schema: {type: string, enum: [team, user, class, pool, project, size]}}
        - {name: team, in: query, schema: {type: string}, description: "Only this team and its subtree"}
        - {name: format, in: query, schema: {type: string, enum: [json, csv]}}
      responses:
        "200":
          description: The report. As CSV, its rows, in GPU-hours.
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Report"}
            text/csv:
              schema: {type: string}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/series:
    get:
      operationId: getSeries
      summary: The cluster and each team over time, in at most 240 steps
      x-role: read-only
      parameters:
        - {name: from, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "30 days before until, by default"}
        - {name: until, in: query, schema: {$ref: "#/components/schemas/Time"}, description: "Now, by default"}
      responses:
        "200":
          description: The series
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Series"}
        default: {$ref: "#/components/responses/Error"}

components:
  schemas:
    Report:
      type: object
      properties:
        from: {type: number, description: "The period asked for, cut to the history that there is"}
        until: {type: number}
        timezone: {type: string}
        by: {type: string, enum: [team, user, class, pool, project, size]}
        has_data: {type: boolean, description: "Whether any job waited or ran"}
        notes: {type: array, items: {type: string}, description: "What the figures leave out, in words"}
        cluster:
          type: object
          properties:
            capacity: {type: number, description: "GPU-seconds, as are available, allocated and lost"}
            available: {type: number, description: "Not drained, in maintenance or failed"}
            allocated: {type: number}
            lost: {type: number, description: "Of that allocated, the part whose work a stop or a node's failure destroyed"}
            availability: {type: [number, "null"], description: "available / capacity"}
            occupancy: {type: [number, "null"], description: "(allocated - lost) / capacity"}
            utilization: {type: [number, "null"], description: "active / measured"}
        total: {$ref: "#/components/schemas/ReportRow"}
        rows:
          type: array
          items: {$ref: "#/components/schemas/ReportRow"}
          description: Teams come parents first, and each includes its subtree.
        underused:
          type: array
          items: {$ref: "#/components/schemas/UnderusedJob"}
          description: The jobs that take far more than they use, the worst first
        restarting:
          type: array
          items: {$ref: "#/components/schemas/RestartingJob"}
          description: The jobs that restart without finishing, the worst first
    ReportRow:
      type: object
      description: >-
        GPU time is in GPU-seconds. The keys from guaranteed to lent are null unless the rows are teams or pools, and
        owed and owed_delivered unless they are teams. Those from active to on_network are null where nothing was measured.
      properties:
        name: {type: [string, "null"], description: "Null for the total, and for jobs with no user, project or pool"}
        jobs: {type: integer, description: "Submitted in the period"}
        finished: {type: integer}
        failed: {type: integer}
        runs: {type: integer, description: "Started in the period"}
        allocated: {type: number}
        charged: {type: number}
        lost: {type: number, description: "Of that allocated, the part whose work a stop or a node's failure destroyed"}
        measured: {type: number, description: "Of that allocated, the part whose activity is known"}
        active: {type: [number, "null"]}
        idle: {type: [number, "null"], description: "In which a GPU did nothing at all"}
        set_up: {type: [number, "null"], description: "Idle before the run's first work"}
        on_storage: {type: [number, "null"], description: "Idle later, waiting for storage"}
        on_network: {type: [number, "null"]}
        memory_allocated: {type: [number, "null"], description: "The mean for one GPU, in bytes"}
        memory_used: {type: [number, "null"], description: Likewise}
        memory_peak: {type: [number, "null"]}
        guaranteed: {type: [number, "null"]}
        guarantee_used: {type: [number, "null"]}
        reserved: {type: [number, "null"]}
        reserved_used: {type: [number, "null"]}
        borrowed: {type: [number, "null"], description: "Charged time beyond the guarantee"}
        borrowed_inside: {type: [number, "null"], description: "What the teams below borrowed without leaving this branch of the tree"}
        lent: {type: [number, "null"], description: "Unused guarantee that other runs used"}
        owed: {type: [number, "null"], description: "Its fair share, as far as its jobs wanted it"}
        owed_delivered: {type: [number, "null"], description: "Leaf by leaf, the lesser of the fair share and what was allocated and not lost"}
        wait:
          type: [object, "null"]
          description: Seconds until the first run, of the jobs submitted in the period
          properties:
            mean: {type: number}
            p50: {type: number}
            p90: {type: number}
            p99: {type: number}
        guaranteed_jobs: {type: integer, description: "Jobs that fitted in their team's guarantee beside all its unfinished ones"}
        guaranteed_jobs_late: {type: integer, description: "Of those, the ones that did not start within reclaim_after and grace"}
        bursts: {type: integer, description: "Jobs that took their team's demand above its guarantee"}
        bursts_served: {type: integer, description: "Of those, the ones that started within reclaim_after and grace"}
        deadlines: {type: integer}
        deadlines_met: {type: integer}
        service_demand: {type: number}
        service_demand_met: {type: number}
        stops: {type: integer}
        stops_by_outcome: {type: object, additionalProperties: {type: integer}}
        idle_gpus_reclaimed: {type: number, description: "The GPUs of the runs that were ended for being idle"}
    NamedJob:
      type: object
      properties:
        id: {type: integer}
        label: {type: string, description: "As its user knows it"}
        name: {type: [string, "null"]}
        team: {type: string}
        user: {type: [string, "null"]}
        gpus: {type: number}
        state: {$ref: "#/components/schemas/JobState"}
    UnderusedJob:
      type: object
      properties:
        job: {$ref: "#/components/schemas/NamedJob"}
        measured: {type: number}
        active: {type: number}
        memory_peak: {type: [number, "null"]}
        cause:
          type: string
          enum: [never-worked, set-up, storage, network, idle, light-work]
          description: Where most of the unused time went
        neighbours: {type: array, items: {$ref: "#/components/schemas/NamedJob"}, description: "Busy on its nodes meanwhile"}
    RestartingJob:
      type: object
      properties:
        job: {$ref: "#/components/schemas/NamedJob"}
        runs: {type: integer, description: "That ended in the period"}
        outcome: {$ref: "#/components/schemas/Outcome", description: "The commonest. Here, finished is a command that exited and was retried."}
        allocated: {type: number}
        lost: {type: number}
    Series:
      type: object
      description: Step i lasts from times[i] until times[i + 1]. Each list has a value for each step, a mean in GPUs unless it says otherwise.
      properties:
        times: {type: array, items: {type: number}, description: "Empty if there is no history in the period"}
        timezone: {type: string}
        cluster:
          type: object
          properties:
            capacity: {type: array, items: {type: number}}
            available: {type: array, items: {type: number}}
            allocated: {type: array, items: {type: number}}
            lost: {type: array, items: {type: number}, description: "Of those allocated, the GPUs whose work was later destroyed"}
            waiting: {type: array, items: {type: number}}
            active: {type: array, items: {type: [number, "null"]}, description: "A run's activity is spread evenly over it"}
        teams:
          type: array
          description: Parents first, and each includes its subtree.
          items:
            type: object
            properties:
              team: {type: string}
              leaf: {type: boolean}
              allocated: {type: array, items: {type: number}}
              charged: {type: array, items: {type: number}}
              waiting: {type: array, items: {type: number}}
              guarantee: {type: array, items: {type: number}}
              fair_share: {type: array, items: {type: number}, description: "Its guarantee and its share of the rest, if all teams want more"}
              budget: {type: [array, "null"], items: {type: [number, "null"]}, description: "GPU-seconds. Null for a team that had none."}
              budget_spent: {type: [array, "null"], items: {type: [number, "null"]}, description: "Of its period, at the step's end"}
