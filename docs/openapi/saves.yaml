paths:
  /api/v1/jobs/{id}/saved:
    post:
      operationId: reportSave
      summary: Say that a job can resume from here
      description: For its submitter or an administrator. A report that comes late or twice is answered, and changes nothing.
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
                run: {type: integer, description: "The number of the run that saved, so that it does not count for a later one"}
                time: {$ref: "#/components/schemas/Time"}
      responses:
        "200":
          description: Whether it counted
          content:
            application/json:
              schema:
                type: object
                properties:
                  counted: {type: boolean}
                  message: {type: [string, "null"], description: Why not}
        default: {$ref: "#/components/responses/Error"}

components:
  schemas:
    DryRunFlag: {type: boolean, description: "Answer what it would do, and change nothing"}
    ForceFlag: {type: boolean, description: "Stop the runs at stake when they are due, whatever they lose"}
    AtStake:
      description: The runs that would lose work
      type: array
      items:
        type: object
        properties:
          id: {type: integer, description: Of the job}
          label: {type: string}
          team: {type: string}
          user: {type: string}
          gpus: {type: number}
          cause: {$ref: "#/components/schemas/Outcome"}
          due: {type: number, description: When it is wanted gone}
          loss: {type: number, description: "Seconds of work, if it is stopped then and has not saved again"}
          protected: {type: boolean, description: Only force stops it then}
          waits: {type: boolean, description: The order waits for it to save or end}
