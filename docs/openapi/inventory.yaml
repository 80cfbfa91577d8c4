paths:
  /api/v1/inventory:
    get:
      operationId: getInventory
      summary: Compare what projects need with the cluster's capacity, and with what they have used
      x-role: read-only
      responses:
        "200":
          description: The comparison
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Inventory"}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: stateNeed
      summary: State one need, for a team that the caller is in
      x-role: member
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [project, gpu_hours, deadline]
              additionalProperties: false
              properties:
                project: {type: string, description: "As its jobs name it"}
                team: {type: string, description: "By default the caller's only team"}
                gpu_model: {type: string, description: "H100, or choices such as H100|A100. Any, by default."}
                gpu_hours: {type: number}
                concurrency: {type: integer, description: "The GPUs that it uses at once"}
                gpu_memory: {$ref: "#/components/schemas/Quantity", description: "Of each GPU, such as 80GiB"}
                data: {type: string, description: "A data label"}
                from: {$ref: "#/components/schemas/Time", description: "By default now"}
                deadline: {$ref: "#/components/schemas/Time"}
      responses:
        "201":
          description: Its id
          content:
            application/json:
              schema:
                type: object
                properties:
                  id: {type: integer}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: importNeeds
      summary: State the needs in a CSV file, in place of those that the same projects of the same teams had stated
      x-role: member
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              properties:
                text: {type: string}
                bytes: {type: string, description: "In place of text: the file as it is, in Base64"}
                encoding: {type: string, description: "Of bytes, if they are not UTF-8: windows-1252, utf-16, ..."}
                file: {type: string, description: "Its name, for messages"}
                dates: {type: string, enum: [day-first, month-first, day-numbers], description: "Where they are ambiguous"}
                decimal: {type: string, enum: [point, comma], description: "Likewise"}
      responses:
        "200":
          description: What has changed
          content:
            application/json:
              schema:
                type: object
                properties:
                  stated: {type: integer}
                  replaced: {type: integer}
                  notes: {type: array, items: {type: string}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/inventory/{id}:
    delete:
      operationId: removeNeed
      summary: Remove a need, as the one who stated it or a manager of its team
      x-role: member
      parameters:
        - {$ref: "#/components/parameters/id"}
      responses:
        "200":
          description: Its id
          content:
            application/json:
              schema:
                type: object
                properties:
                  removed: {type: integer}
        default: {$ref: "#/components/responses/Error"}

components:
  schemas:
    Inventory:
      type: object
      properties:
        as_of: {type: number}
        needs: {type: array, items: {$ref: "#/components/schemas/Need"}, description: "By deadline"}
        shortages: {type: array, items: {$ref: "#/components/schemas/Shortage"}}
        capacity: {type: array, items: {$ref: "#/components/schemas/InventoryCapacity"}}
        unstated:
          description: Projects that have used GPUs, since the first need began, in a way that no need states
          type: array
          items:
            type: object
            properties:
              project: {type: string}
              team: {type: string}
              used_gpu_hours: {type: number}
        notes: {type: array, items: {type: string}, description: "Says when jobs that would count have been pruned"}

    Need:
      type: object
      properties:
        id: {type: integer}
        project: {type: string}
        team: {type: [string, "null"]}
        gpu_model: {type: [string, "null"]}
        gpu_hours: {type: number}
        concurrency: {type: [integer, "null"]}
        gpu_memory: {type: [integer, "null"]}
        data: {type: [string, "null"]}
        from: {type: number, description: "Null only without a server, where a file may leave it out"}
        deadline: {type: number}
        stated_by: {type: [string, "null"]}
        used_gpu_hours: {type: [number, "null"], description: "Null without a history"}
        peak_gpus: {type: [number, "null"], description: "The most that it has used at once"}
        left_gpu_hours: {type: number}
        capacity_gpu_hours: {type: number, description: "What the GPUs that suit it can give before its deadline"}
        short_gpu_hours: {type: number, description: "Of those left, what does not fit before its deadline"}
        verdict:
          type: string
          enum: [fits, met, overdue, no-such-gpus, not-cleared, too-wide, too-late, crowded-out]
        text: {type: string, description: "The verdict and its cause, in words"}
        may_remove: {type: boolean, x-sometimes: true}

    Shortage:
      description: Needs that together ask more of some GPUs than those can give
      type: object
      properties:
        needs: {type: array, items: {type: integer}}
        until: {type: number}
        wanted_gpu_hours: {type: number}
        short_gpu_hours: {type: number}
        text: {type: string}

    InventoryCapacity:
      description: GPUs that are alike, from now until the last deadline
      type: object
      properties:
        gpu_model: {type: [string, "null"]}
        gpu_memory: {type: [integer, "null"]}
        data: {type: array, items: {type: string}}
        gpus: {type: integer}
        until: {type: number}
        gpu_hours: {type: number, description: "Less the outages that are known"}
        needed_gpu_hours: {type: number, description: "What the needs that fit take of them"}
