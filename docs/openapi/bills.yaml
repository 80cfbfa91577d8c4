paths:
  /api/v1/bills:
    get:
      operationId: listBills
      summary: List the months that have a bill, the latest first
      x-role: read-only
      responses:
        "200":
          description: Empty if no policy has had prices
          content:
            application/json:
              schema:
                type: object
                properties:
                  bills: {type: array, items: {$ref: "#/components/schemas/BillMonth"}}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/bills/{month}:
    get:
      operationId: getBill
      summary: Show what each team owes for a month
      description: >-
        Administrators and the policy's read_only see every team. Others see the teams that they are in or manage, and the
        totals are of those. A month without a bill is 404, with the reason.
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/billMonth"}
        - {$ref: "#/components/parameters/billTeam"}
      responses:
        "200":
          description: The bill
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Bill"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/bills/{month}/lines:
    get:
      operationId: listBillLines
      summary: List a bill's lines, by team and time
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/billMonth"}
        - {$ref: "#/components/parameters/billTeam"}
        - {$ref: "#/components/parameters/after"}
        - {$ref: "#/components/parameters/limit"}
      responses:
        "200":
          description: A page. The lines of an open month may move between pages.
          content:
            application/json:
              schema:
                type: object
                properties:
                  lines: {type: array, items: {$ref: "#/components/schemas/BillLine"}}
                  next_after: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/bills/{month}/download:
    get:
      operationId: downloadBill
      summary: Download a bill as a file
      x-role: read-only
      parameters:
        - {$ref: "#/components/parameters/billMonth"}
        - {$ref: "#/components/parameters/billTeam"}
        - name: format
          in: query
          schema: {type: string, enum: [csv, focus, json, table]}
          description: By default csv. focus is CSV in the columns of FOCUS 1.2, and always has the lines.
        - {name: lines, in: query, schema: {type: boolean}, description: "Every line, and not only each team's sum"}
      responses:
        "200":
          description: With a Content-Disposition that names the file
          content:
            text/csv:
              schema: {type: string}
            text/plain:
              schema: {type: string}
            application/json:
              schema: {$ref: "#/components/schemas/Bill"}
        default: {$ref: "#/components/responses/Error"}

  /api/v1/bills/{month}/corrections:
    post:
      operationId: correctBill
      summary: Correct a wrong price in a closed month
      description: The closed bill keeps its lines. The present month's gets one for each of them that had the price.
      x-role: administrator
      parameters:
        - {$ref: "#/components/parameters/billMonth"}
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [was, price, reason]
              properties:
                was: {type: [number, string], description: "The wrong price of a GPU-hour, or monthly cost, as earlier corrections left it"}
                price: {type: [number, string], description: The right one}
                reason: {type: string}
                team: {type: string, description: Only the lines of this subtree}
                kind: {$ref: "#/components/schemas/BillKind"}
                pool: {type: string}
                model: {type: string}
                tier: {type: string}
                dry_run: {type: boolean}
      responses:
        "200":
          description: A dry run
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BillCorrection"}
        "201":
          description: It is stored, and in the audit log
          content:
            application/json:
              schema: {$ref: "#/components/schemas/BillCorrection"}
        default: {$ref: "#/components/responses/Error"}

components:
  parameters:
    billMonth:
      name: month
      in: path
      required: true
      schema: {type: string}
      description: 2027-03, this or last
    billTeam: {name: team, in: query, schema: {type: string}, description: "With its subtree"}

  schemas:
    BillMonth:
      type: object
      properties:
        month: {type: string, description: 2027-03}
        from: {type: number}
        until: {type: number, description: The month's end}
        closed: {type: [number, "null"], description: "When it was stored for good; null while it is open"}

    Bill:
      type: object
      description: A cost is a number in whole units of the currency, with no more than its decimals.
      properties:
        month: {type: [string, "null"], description: Null for the whole of a replay}
        from: {type: number}
        until: {type: number, description: "Now, in the present month"}
        closed: {type: [number, "null"]}
        timezone: {type: string}
        currency: {type: string, description: ISO 4217}
        decimals: {type: integer, description: "2 for cents, 0 for yen"}
        cost: {type: number, description: "Of the teams at the top of the list, and the cluster's own lines"}
        lost_gpu_hours: {type: number, description: "Of those billed, the ones whose work a stop or a node's failure destroyed"}
        teams: {type: array, items: {$ref: "#/components/schemas/BillTeam"}, description: "Those with a line at or below them, parents before their children"}
        cluster: {type: array, items: {$ref: "#/components/schemas/BillSum"}, description: "What no team pays of a monthly cost"}
        notes: {type: array, items: {type: string}, description: "Sentences to show with it, as that nothing ran"}
        lines: {type: array, items: {$ref: "#/components/schemas/BillLine"}, x-sometimes: true, description: In a download with lines}

    BillTeam:
      type: object
      description: With its subtree.
      properties:
        team: {type: string}
        gpu_hours: {type: number, description: Charged ones}
        lost_gpu_hours: {type: number, description: Of all its runs}
        cost: {type: number}
        kinds: {type: array, items: {$ref: "#/components/schemas/BillSum"}, description: They add up to its cost}

    BillSum:
      type: object
      properties:
        kind: {$ref: "#/components/schemas/BillKind"}
        gpu_hours: {type: number}
        cost: {type: number}

    BillKind:
      type: string
      enum: [charged, reserved, over-budget, best-effort, unused-reservation, unused-guarantee, given-away, unused, correction]
      description: >-
        The first four are time in runs. given-away and unused are the cluster's own, under a monthly cost: best-effort
        time, and what nobody used. A correction's price and cost are differences, and may be negative.

    BillLine:
      type: object
      description: A run has a line for each month, kind, GPU model and price.
      properties:
        team: {type: [string, "null"], description: Null on the cluster's own lines}
        kind: {$ref: "#/components/schemas/BillKind"}
        job: {type: [string, "null"], description: Its label}
        run: {type: [integer, "null"], description: Counts the job's runs from 1}
        name: {type: [string, "null"], description: The job's}
        user: {type: [string, "null"]}
        project: {type: [string, "null"]}
        tier: {type: [string, "null"]}
        reservation: {type: [string, "null"]}
        pool: {type: [string, "null"]}
        model: {type: [string, "null"]}
        from: {type: number}
        until: {type: number}
        gpu_hours: {type: number}
        lost_gpu_hours: {type: number, description: The part of them whose work was destroyed}
        price: {type: number, description: "Of a GPU-hour; under a monthly cost, what it came to"}
        cost: {type: number}
        corrects: {type: [string, "null"], description: The closed month that a correction is for}

    BillCorrection:
      type: object
      properties:
        month: {type: string}
        billed_in: {type: [string, "null"], description: The month whose bill has the difference; null for a dry run}
        lines: {type: integer}
        currency: {type: string}
        difference: {type: number, description: Negative for a credit}
        teams:
          type: array
          description: Parents first, each with its subtree
          items:
            type: object
            properties:
              team: {type: string}
              difference: {type: number}
