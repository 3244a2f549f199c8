openapi: 3.1.0
info:
  title: Perdure
  version: "1"
  description: >-
    Durable agents over HTTP. A turn is stored before it is acknowledged, and runs on when the client leaves.
    Answers may gain fields, and events and errors may gain kinds: ignore those that you do not know.
    A query parameter that is not described here, and does not begin with "_", is refused. The routes of the
    first release, other than its lists, name it in the header Perdure-Warning instead. The header
    "Prefer: handling=strict" or "handling=lenient" chooses between the two on any route.
  license: {name: MIT, identifier: MIT}
security: [{token: []}]

paths:
  /healthz:
    get:
      operationId: health
      summary: Whether the server takes work
      security: []
      responses:
        "200":
          description: Ready, even if an MCP server is down.
          content:
            application/json:
              schema:
                type: object
                required: [status]
                properties:
                  status: {const: ok}
                  mcp_servers: {type: object, additionalProperties: {enum: [up, down, starting]}}
        default: {$ref: "#/components/responses/Error"}
  /openapi.json:
    get:
      operationId: openAPI
      summary: This document
      security: []
      responses:
        "200": {description: The document., content: {application/json: {schema: {type: object}}}}
        default: {$ref: "#/components/responses/Error"}
  /metrics:
    get:
      operationId: metrics
      summary: Prometheus metrics
      responses:
        "200": {description: The text format., content: {text/plain: {schema: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /login:
    post:
      operationId: login
      summary: Trade the token for a cookie, which works from the server's own page
      security: []
      requestBody:
        required: true
        content: {application/json: {schema: {type: object, required: [token], properties: {token: {type: string}}}}}
      responses:
        "204": {description: The cookie is set.}
        default: {$ref: "#/components/responses/Error"}
  /logout:
    post:
      operationId: logout
      summary: Clear the cookie
      security: []
      responses:
        "204": {description: The cookie is cleared.}
        default: {$ref: "#/components/responses/Error"}

  /v1/sessions:
    get:
      operationId: listSessions
      summary: List sessions, the last updated first
      parameters:
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
        - {name: parent, in: query, description: List this session's subagents instead., schema: {type: string}}
        - {name: campaigns, in: query, description: Say of each campaign how it stands., schema: {type: boolean, default: false}}
        - {name: status, in: query, explode: false, schema: {type: array, items: {$ref: "#/components/schemas/Status"}}}
        - name: metadata
          in: query
          style: deepObject
          description: Values that the session's metadata must have, as metadata[KEY]=VALUE or metadata.KEY=VALUE.
          schema: {type: object, additionalProperties: {type: string}}
      responses:
        "200":
          description: One page.
          content:
            application/json:
              schema:
                type: object
                required: [sessions, next_offset]
                properties:
                  sessions: {type: array, items: {$ref: "#/components/schemas/Row"}}
                  next_offset: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}
  /v1/usage:
    get:
      operationId: getUsage
      summary: Tokens and cost by day and model, of the sessions that are stored
      parameters:
        - {name: since, in: query, description: The first day. The default makes 30 days in all., schema: {type: string, format: date}}
        - {name: until, in: query, description: The last day. The default is today., schema: {type: string, format: date}}
        - {name: tz, in: query, description: An IANA time zone. The default is the server's., schema: {type: string}}
      responses:
        "200":
          description: Each model call is counted once.
          content:
            application/json:
              schema:
                type: object
                required: [since, until, days, models, total, unreadable]
                properties:
                  since: {type: string, format: date}
                  until: {type: string, format: date}
                  days: {type: array, items: {$ref: "#/components/schemas/Spend"}}
                  models: {type: array, items: {$ref: "#/components/schemas/Spend"}}
                  total: {$ref: "#/components/schemas/Spend"}
                  unreadable: {type: array, items: {type: string}, description: Sessions of which only the start is counted.}
        default: {$ref: "#/components/responses/Error"}
  /v1/search:
    get:
      operationId: search
      summary: Find the messages that hold every word, or a word that begins with it
      parameters:
        - {name: q, in: query, required: true, schema: {type: string}}
        - {name: session, in: query, schema: {type: string}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 20}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 1999, default: 0}}
      responses:
        "200":
          description: The best first.
          content:
            application/json:
              schema:
                type: object
                required: [hits, more, next_offset]
                properties:
                  hits: {type: array, items: {$ref: "#/components/schemas/Hit"}}
                  more: {type: boolean, description: Whether more messages match.}
                  next_offset: {type: [integer, "null"], description: "Null at the end, and after 2,000 hits."}
        default: {$ref: "#/components/responses/Error"}
  /v1/waiting:
    get:
      operationId: listWaiting
      summary: The sessions that wait, the newest first, with their calls
      parameters:
        - name: kind
          in: query
          explode: false
          schema: {type: array, items: {enum: [approval, question, result, signal, timer, all]}, default: [approval, question]}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 50}}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, default: 0}}
      responses:
        "200":
          description: One page. A subagent's calls are listed with its root.
          content:
            application/json:
              schema:
                type: object
                required: [sessions, next_offset]
                properties:
                  sessions:
                    type: array
                    items:
                      type: object
                      required: [session_id, title, turn_key, since, calls]
                      properties:
                        session_id: {type: string}
                        title: {type: string}
                        turn_key: {type: string}
                        since: {type: string, format: date-time}
                        calls: {type: array, items: {$ref: "#/components/schemas/Call"}}
                  next_offset: {type: [integer, "null"]}
        default: {$ref: "#/components/responses/Error"}
  /v1/workspaces:
    get:
      operationId: listWorkspaces
      summary: The workspaces that a turn may choose
      responses:
        "200":
          description: Their names.
          content:
            application/json:
              schema: {type: object, required: [workspaces], properties: {workspaces: {type: array, items: {type: string}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/history:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getHistory
      summary: A page of a session's turns, the newest page first
      parameters:
        - {name: turns, in: query, schema: {type: integer, minimum: 1, maximum: 1000, default: 30}}
        - {name: before, in: query, description: "An event's id, such as next_before. The page ends just before it.", schema: {type: integer, minimum: 1}}
        - {name: view, in: query, schema: {enum: [messages, events], default: messages}}
      responses:
        "200":
          description: The turns in order, as messages or as stored events.
          content:
            application/json:
              schema:
                type: object
                required: [after, until, next_before]
                properties:
                  after: {type: integer, description: The page covers the events above this id.}
                  until: {type: integer, description: The last id that it covers. Follow the events from here.}
                  next_before: {type: [integer, "null"]}
                  messages: {type: array, items: {$ref: "#/components/schemas/Message"}}
                  events: {type: array, items: {$ref: "#/components/schemas/Event"}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getSession
      summary: A session with its whole history
      parameters:
        - {name: messages, in: query, description: With false the answer has no messages., schema: {type: boolean, default: true}}
      responses:
        "200": {description: The session., content: {application/json: {schema: {$ref: "#/components/schemas/Session"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteSession
      summary: Delete a session that is not running, with its subagents and its isolated folder
      responses:
        "204": {description: Deleted.}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/turns:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: postTurn
      summary: Store a turn, creating the session if it is new
      parameters:
        - {$ref: "#/components/parameters/wait"}
        - name: Idempotency-Key
          in: header
          description: The turn's key. A key that the session knows stores nothing, and gives its turn. Steering is stored once for each key too.
          schema: {type: string, maxLength: 200}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Turn"}}}}
      responses:
        "200": {$ref: "#/components/responses/Stopped"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/turns/{key}:
    parameters: [{$ref: "#/components/parameters/id"}, {name: key, in: path, required: true, schema: {type: string}}]
    get:
      operationId: getTurn
      summary: How a turn stands
      parameters: [{$ref: "#/components/parameters/wait"}]
      responses:
        "200": {description: The turn., content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/events:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: followEvents
      summary: The session's events, stored and live
      parameters:
        - {name: after, in: query, description: The id of the last event that you have., schema: {type: integer, minimum: 0}}
        - {name: Last-Event-ID, in: header, description: The same. It beats the query., schema: {type: integer, minimum: 0}}
        - {name: wait, in: query, description: Accept a session that does not exist yet., schema: {type: boolean}}
      responses:
        "200":
          description: Server-sent events with no names. The schema is that of each one's data; a stored one also has an id.
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/Event"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/pending:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getPending
      summary: The calls that wait, each with a preview
      responses:
        "200":
          description: The calls.
          content:
            application/json:
              schema: {type: object, required: [calls], properties: {calls: {type: array, items: {$ref: "#/components/schemas/Call"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/approve:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/wait"}]
    post:
      operationId: approve
      summary: Allow calls that wait, and go on
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}}
      responses:
        "200": {$ref: "#/components/responses/Stopped"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/deny:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/wait"}]
    post:
      operationId: deny
      summary: Refuse calls that wait, and go on
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Decision"}}}}
      responses:
        "200": {$ref: "#/components/responses/Stopped"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/answer:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/wait"}]
    post:
      operationId: answer
      summary: Answer a question or give a call's result, and go on. A repeat that names its call changes nothing
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Answer"}}}}
      responses:
        "200": {$ref: "#/components/responses/Stopped"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/signals/{name}:
    parameters:
      - {$ref: "#/components/parameters/id"}
      - {name: name, in: path, required: true, schema: {type: string, maxLength: 200}}
      - {$ref: "#/components/parameters/wait"}
    post:
      operationId: signal
      summary: Send a signal. It ends the first wait for its name, or is kept for the next
      parameters:
        - {name: Idempotency-Key, in: header, description: A repeat changes nothing., schema: {type: string, maxLength: 200}}
        - {name: author, in: query, description: "Who sent it, for the journal.", schema: {type: string, default: api}}
      requestBody:
        description: The value, of up to 128 KB. It may be empty.
        content: {application/json: {schema: {}}, text/plain: {schema: {type: string}}}
      responses:
        "200": {$ref: "#/components/responses/Stopped"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/queue:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getQueue
      summary: The prompts and steering that no turn has read yet, oldest first
      responses:
        "200":
          description: The messages.
          content:
            application/json:
              schema:
                type: object
                required: [queue]
                properties:
                  queue:
                    type: array
                    items:
                      type: object
                      required: [key, text, time]
                      properties:
                        key: {type: string}
                        text: {type: string}
                        steer: {type: boolean}
                        time: {type: string, format: date-time}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/queue/{key}:
    parameters: [{$ref: "#/components/parameters/id"}, {name: key, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: withdraw
      summary: Take a queued message back. If its turn has started meanwhile, that is cancelled
      responses:
        "204": {description: Withdrawn.}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/cancel:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/wait"}]
    post:
      operationId: cancel
      summary: Stop the running or waiting turn. Those queued behind it still run, unless they are held
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                hold: {type: boolean, description: Keep the queue back until the turn is resumed or another prompt comes.}
      responses:
        "200": {$ref: "#/components/responses/Stopped"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/resume:
    parameters: [{$ref: "#/components/parameters/id"}, {$ref: "#/components/parameters/wait"}]
    post:
      operationId: resume
      summary: Continue the last turn where it crashed, failed, waited or was cancelled
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                model: {type: string, description: Another model for the rest of the turn. The turn keeps its agent and tools.}
      responses:
        "200": {$ref: "#/components/responses/Stopped"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/fork:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: fork
      summary: Copy a session up to the end of a turn
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                id: {type: string, description: The copy's id. The default is a new one.}
                turn: {type: integer, description: The default is the last that has ended.}
                files: {type: boolean, description: "Give the copy a folder of its own, with the files as they were at that turn."}
      responses:
        "201":
          description: The copy.
          content: {application/json: {schema: {type: object, required: [id, turn], properties: {id: {type: string}, turn: {type: integer}}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/changes:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getChanges
      summary: The files that the agent has added, changed or deleted
      parameters: [{name: turn, in: query, description: Only this turn. The default is all., schema: {type: integer, minimum: 1}}]
      responses:
        "200":
          description: The files, less what was undone.
          content:
            application/json:
              schema:
                type: object
                required: [files, pruned_turns]
                properties:
                  files: {type: array, items: {$ref: "#/components/schemas/ChangedFile"}}
                  pruned_turns: {type: array, items: {type: integer}, description: Turns that changed more than is still known.}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/diff:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getDiff
      summary: Those changes as a unified diff
      parameters: [{name: turn, in: query, description: Only this turn. The default is all., schema: {type: integer, minimum: 1}}]
      responses:
        "200":
          description: The diff, with keys masked.
          content: {text/plain: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/undo:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: undo
      summary: Take back changes to files
      description: A turn that has crashed or waits is cancelled first. While one runs, or with nothing to undo, the answer is 409.
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                turn: {type: integer, minimum: 1, description: All since the start of this turn. The default is the last whose changes stand.}
                force: {type: boolean, description: Also what changed around a crash and may be the user's.}
      responses:
        "200":
          description: What was done, and which files were left alone.
          content: {application/json: {schema: {$ref: "#/components/schemas/Restore"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/redo:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: redo
      summary: Bring back what the last undo took
      responses:
        "200":
          description: What was done, and which files were left alone.
          content: {application/json: {schema: {$ref: "#/components/schemas/Restore"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/export:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: export
      summary: A session as a file
      parameters: [{name: format, in: query, schema: {enum: [jsonl, markdown], default: jsonl}}]
      responses:
        "200":
          description: JSON Lines for `perdure sessions import`, or Markdown to read.
          content: {application/jsonl: {schema: {type: string}}, text/markdown: {schema: {type: string}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/report:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getReport
      summary: What happened in a session and its subagents
      responses:
        "200": {description: The report., content: {application/json: {schema: {$ref: "#/components/schemas/Report"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/traces:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getTraces
      summary: What each adviser said, for each ending of a turn that used a mixture
      parameters:
        - {name: after, in: query, description: Only the endings past this event., schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, description: At most so many traces. The default is all., schema: {type: integer, minimum: 1}}
        - {name: unfinished, in: query, description: "Only the turn that is running or waiting, as far as it has come. An adviser with no answer yet is `pending`.", schema: {type: boolean}}
      responses:
        "200":
          description: The traces.
          content:
            application/json:
              schema:
                type: object
                required: [traces]
                properties: {traces: {type: array, items: {type: object, required: [ts, session_id, turn, preset, references, aggregator]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/campaign:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: beginCampaign
      summary: Begin a campaign in a new session. Each action is then a turn
      requestBody: {content: {application/json: {schema: {$ref: "#/components/schemas/Campaign"}}}}
      responses:
        "201":
          description: The opening, as `perdure play --json` prints a turn.
          content: {application/json: {schema: {type: object, required: [turn, narrative, state]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/table:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getTable
      summary: A campaign's sheet, dice and map
      responses:
        "200":
          description: All that the players have before them.
          content: {application/json: {schema: {type: object, required: [campaign, turn, state, map, hints, rolls, seed]}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/story:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: getHostStory
      summary: The table and a page of the story, as the host sees them
      parameters:
        - {name: before, in: query, description: The next_before of a later page., schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 30}}
      responses:
        "200": {description: The view., content: {application/json: {schema: {$ref: "#/components/schemas/TableView"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/story/live:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: followHostStory
      summary: The view of the host, whenever it changes
      parameters:
        - {name: after, in: query, description: The until of the last view that the client has., schema: {type: integer, minimum: 0}}
      responses:
        "200": {$ref: "#/components/responses/LiveTable"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/actions:
    parameters: [{$ref: "#/components/parameters/id"}]
    post:
      operationId: actHost
      summary: Send an action of the host. Its answer comes in the story
      parameters:
        - {name: Idempotency-Key, in: header, description: An action is played once for each key of a player., schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Action"}}}}
      responses:
        "200": {$ref: "#/components/responses/Exported"}
        "202": {$ref: "#/components/responses/Acted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/seats:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: listSeats
      summary: The heroes of a campaign, and which have a link
      responses:
        "200":
          description: The seats.
          content:
            application/json:
              schema:
                type: object
                required: [seats, addresses]
                properties:
                  seats: {type: array, items: {type: object, properties: {hero: {type: string}, linked: {type: boolean}}}}
                  addresses: {type: array, items: {type: string}, description: Where other machines may reach the page. None if the server listens on loopback.}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: linkSeat
      summary: Make a link for a hero's player, in place of any earlier one
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [hero]
              properties:
                hero: {type: string}
                url: {type: string, description: "The page's address as the player reaches it. The default is http:// and this request's host."}
      responses:
        "201":
          description: The link. Only a hash of its token is stored, so it cannot be had again.
          content:
            application/json:
              schema:
                type: object
                required: [hero, token, link, qr]
                properties:
                  hero: {type: string}
                  token: {type: string}
                  link: {type: string}
                  qr: {type: array, items: {type: string}, description: "The rows of the link's QR code, with # for a dark module."}
        default: {$ref: "#/components/responses/Error"}
  /v1/sessions/{id}/seats/{name}:
    parameters: [{$ref: "#/components/parameters/id"}, {name: name, in: path, required: true, schema: {type: string}}]
    delete:
      operationId: unlinkSeat
      summary: Revoke a hero's link
      responses:
        "204": {description: Revoked. The player's stream ends.}
        default: {$ref: "#/components/responses/Error"}
  /v1/seat/story:
    get:
      operationId: getSeatStory
      summary: The table and a page of the story, as a seat sees them
      security: [{seat: []}]
      parameters:
        - {name: before, in: query, description: The next_before of a later page., schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 200, default: 30}}
      responses:
        "200": {description: The view., content: {application/json: {schema: {$ref: "#/components/schemas/TableView"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/seat/story/live:
    get:
      operationId: followSeatStory
      summary: The view of a seat, whenever it changes
      security: [{seat: []}]
      parameters:
        - {name: after, in: query, description: The until of the last view that the client has., schema: {type: integer, minimum: 0}}
      responses:
        "200": {$ref: "#/components/responses/LiveTable"}
        default: {$ref: "#/components/responses/Error"}
  /v1/seat/actions:
    post:
      operationId: actSeat
      summary: Send an action of a seat. Its answer comes in the story
      security: [{seat: []}]
      parameters:
        - {name: Idempotency-Key, in: header, description: An action is played once for each key of a player., schema: {type: string}}
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Action"}}}}
      responses:
        "200": {$ref: "#/components/responses/Exported"}
        "202": {$ref: "#/components/responses/Acted"}
        default: {$ref: "#/components/responses/Error"}
  /v1/game:
    get:
      operationId: describeGame
      summary: What a new campaign can be made of
      responses:
        "200":
          description: The bundled adventure's title, the classes with the names of their ready-made heroes, and the styles.
          content: {application/json: {schema: {type: object, required: [adventure, classes, styles]}}}
        default: {$ref: "#/components/responses/Error"}

  /v1/ag-ui:
    post:
      operationId: runAGUI
      summary: A run of the AG-UI protocol
      description: >-
        The thread is a session. A last message that is the user's starts a turn, and tool messages and resume entries answer
        the calls that wait. With no messages, the whole thread is sent and its last turn is followed.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: AG-UI's RunAgentInput.
              required: [threadId]
              additionalProperties: true
              properties:
                threadId: {type: string, description: The session's id.}
                runId: {type: string}
                messages: {type: array, items: {type: object}}
                tools: {$ref: "#/components/schemas/ClientTools"}
                context: {type: array, items: {type: object}, description: It is added to the text of a new turn.}
                resume: {type: array, items: {type: object}}
                forwardedProps:
                  type: object
                  description: These are as in a turn.
                  additionalProperties: true
                  properties:
                    agent: {type: string}
                    model: {type: string}
                    workspace: {type: string}
                    metadata: {type: object}
      responses:
        "200":
          description: AG-UI's events, until the turn ends or waits for the client.
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/Frame"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/ai-sdk:
    post:
      operationId: sendAISDK
      summary: A request of the AI SDK's chat
      description: >-
        The chat is a session. A last message that is the user's starts a turn, and tool outputs and approval responses answer
        the calls that wait.
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              description: What DefaultChatTransport sends.
              required: [id, messages]
              additionalProperties: true
              properties:
                id: {type: string, description: The session's id.}
                messages: {type: array, minItems: 1, items: {type: object}}
                trigger: {type: string}
                messageId: {type: string}
                tools: {$ref: "#/components/schemas/ClientTools"}
                agent: {type: string}
                model: {type: string}
                workspace: {type: string}
                metadata: {type: object}
      responses:
        "200":
          description: The UI message stream, until the turn ends or waits for the client.
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/Frame"}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/ai-sdk/{id}/stream:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: resumeAISDK
      summary: Take up the AI SDK's stream after a reload
      responses:
        "200":
          description: The UI message stream of the last turn, from its start.
          content: {text/event-stream: {schema: {$ref: "#/components/schemas/Frame"}}}
        "204": {description: There is no such session yet.}
        default: {$ref: "#/components/responses/Error"}
  /v1/ai-sdk/{id}/messages:
    parameters: [{$ref: "#/components/parameters/id"}]
    get:
      operationId: listAISDKMessages
      summary: The session's history as the AI SDK's UI messages
      responses:
        "200":
          description: A user's and an assistant's message for each turn. The list is empty if there is no such session yet.
          content:
            application/json:
              schema:
                type: array
                items:
                  type: object
                  required: [id, role, parts]
                  properties: {id: {type: string}, role: {enum: [user, assistant]}, parts: {type: array, items: {type: object}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/schedules:
    get:
      operationId: listSchedules
      summary: List the schedules, by name
      responses:
        "200":
          description: All of them.
          content:
            application/json:
              schema: {type: object, required: [schedules], properties: {schedules: {type: array, items: {$ref: "#/components/schemas/Schedule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/schedules/{name}:
    parameters: [{$ref: "#/components/parameters/schedule"}]
    get:
      operationId: getSchedule
      summary: How a schedule stands
      responses:
        "200": {description: The schedule., content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}}
        default: {$ref: "#/components/responses/Error"}
    put:
      operationId: putSchedule
      summary: Add or replace a schedule. With unchanged times it keeps its next firing.
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/NewSchedule"}}}}
      responses:
        "200": {description: The schedule., content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}}
        default: {$ref: "#/components/responses/Error"}
    delete:
      operationId: deleteSchedule
      summary: Remove a schedule. Its sessions stay.
      responses:
        "204": {description: Removed.}
        default: {$ref: "#/components/responses/Error"}
  /v1/schedules/{name}/pause:
    parameters: [{$ref: "#/components/parameters/schedule"}]
    post:
      operationId: pauseSchedule
      summary: Stop a schedule from firing
      responses:
        "200": {description: The schedule., content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/schedules/{name}/resume:
    parameters: [{$ref: "#/components/parameters/schedule"}]
    post:
      operationId: resumeSchedule
      summary: Let a paused schedule fire again
      responses:
        "200": {description: The schedule., content: {application/json: {schema: {$ref: "#/components/schemas/Schedule"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/schedules/{name}/run:
    parameters: [{$ref: "#/components/parameters/schedule"}, {$ref: "#/components/parameters/wait"}]
    post:
      operationId: runSchedule
      summary: Fire a schedule now. It is a conflict while the last firing runs or waits.
      responses:
        "200": {$ref: "#/components/responses/Stopped"}
        "202": {$ref: "#/components/responses/Accepted"}
        default: {$ref: "#/components/responses/Error"}

  /v1/models:
    get:
      operationId: listModels
      summary: The models, mixtures and agents that can be used now (OpenAI-compatible)
      responses:
        "200":
          description: The list.
          content:
            application/json:
              schema:
                type: object
                required: [object, data]
                properties:
                  object: {const: list}
                  data: {type: array, items: {$ref: "#/components/schemas/Model"}}
                  default: {type: string, description: The model of a new session that names none.}
        default: {$ref: "#/components/responses/Error"}
  /v1/models/{model}:
    get:
      operationId: getModel
      summary: One model, if a client may name it (OpenAI-compatible)
      parameters: [{name: model, in: path, required: true, schema: {type: string}}]
      responses:
        "200": {description: The model., content: {application/json: {schema: {$ref: "#/components/schemas/Model"}}}}
        default: {$ref: "#/components/responses/Error"}
  /v1/chat/completions:
    post:
      operationId: createChatCompletion
      summary: A supervised model call (OpenAI-compatible)
      requestBody: {required: true, content: {application/json: {schema: {$ref: "#/components/schemas/Chat"}}}}
      responses:
        "200":
          description: The completion or, with stream, its chunks and then [DONE]. A stream that fails ends in an error instead.
          content:
            application/json: {schema: {$ref: "#/components/schemas/Completion"}}
            text/event-stream: {schema: {oneOf: [{$ref: "#/components/schemas/Completion"}, {$ref: "#/components/schemas/Problem"}]}}
        default: {$ref: "#/components/responses/Error"}

components:
  securitySchemes:
    token:
      type: http
      scheme: bearer
      description: >-
        The operator's token, or a tenant's from `perdure tokens add`. A tenant reaches only its own sessions and
        schedules, under ids of its own of up to 150 bytes. It gets 403 for what is the operator's, such as choosing
        a model, and 429 with the kind budget at its daily cap.
    seat: {type: http, scheme: bearer, description: The token in a seat's link. It opens no other route.}
  parameters:
    id: {name: id, in: path, required: true, schema: {type: string, maxLength: 200}}
    schedule: {name: name, in: path, required: true, schema: {type: string, maxLength: 64}}
    wait: {name: wait, in: query, description: Answer when the turn next stops., schema: {type: boolean, default: false}}
  responses:
    Error:
      description: A refusal or a failure. With 429 and 503, Retry-After says when to ask again.
      content: {application/json: {schema: {$ref: "#/components/schemas/Problem"}}}
    Acted:
      description: The action is stored.
      content: {application/json: {schema: {type: object, required: [key], properties: {key: {type: string}}}}}
    Exported:
      description: The answer to /export, which is no turn.
      content: {application/json: {schema: {type: object, required: [file, markdown], properties: {file: {type: string}, markdown: {type: string}}}}}
    LiveTable:
      description: Server-sent events. A view has only the passages that are new, and one with next_before follows a gap.
      content:
        text/event-stream:
          schema:
            type: object
            required: [draft]
            properties:
              view: {$ref: "#/components/schemas/TableView"}
              draft: {type: string, description: All of the narration that has been written so far.}
    Accepted:
      description: Stored. Location is the turn's address.
      content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
    Stopped:
      description: With wait, the turn once it has completed, failed, been cancelled or begun to wait. A prompt that is queued behind a waiting turn gets that turn.
      content: {application/json: {schema: {$ref: "#/components/schemas/Result"}}}
  schemas:
    ChangedFile:
      type: object
      required: [path, change]
      properties:
        path: {type: string, description: "Relative to the workspace, or absolute in another folder."}
        change: {enum: [added, changed, deleted]}
    Restore:
      type: object
      required: [redo, from_turn, last_turn, files, kept, cancelled]
      properties:
        redo: {type: boolean}
        from_turn: {type: integer}
        last_turn: {type: integer}
        files: {type: array, items: {$ref: "#/components/schemas/ChangedFile"}, description: What the undo or redo itself did.}
        kept:
          type: array
          items:
            type: object
            required: [path, reason, message]
            properties:
              path: {type: string}
              reason: {enum: [changed, crash, unsaved, pruned, error]}
              message: {type: string}
        cancelled: {type: boolean, description: An unfinished turn was cancelled first.}
    Problem:
      type: object
      required: [error]
      properties: {error: {$ref: "#/components/schemas/Error"}}
    Error:
      type: object
      required: [kind, message]
      properties:
        kind: {type: string}
        message: {type: string}
        code: {type: string, description: "OpenAI's name for the error, on the compatible routes."}
        retry_at: {type: string, format: date-time}
    Status: {enum: [running, completed, failed, waiting, cancelled]}
    Turn:
      type: object
      required: [input]
      properties:
        input: {type: string}
        images: {type: array, items: {$ref: "#/components/schemas/Image"}}
        model: {type: string, description: "provider:model, moa:PRESET or game:MODEL. The default is the session's."}
        agent: {type: string, description: "One of the settings' agents, or empty for the built-in one. The default is the session's."}
        workspace: {type: string, description: A name from /v1/workspaces. The default is the session's folder.}
        metadata: {type: object, description: Keys to set on the session. No model sees them.}
        schema: {type: object, description: A JSON Schema that the answer must satisfy.}
        goal: {type: string, description: The turn goes on until its model judges these words to be true.}
        tools: {$ref: "#/components/schemas/ClientTools"}
        attended: {type: boolean, description: "A person is there to answer, so the model is offered ask_user unless the settings say no."}
        steer: {type: boolean, description: Have the running turn read the input before its next step.}
    Frame:
      type: object
      description: An event of a front end's protocol, which defines its other fields.
      required: [type]
      additionalProperties: true
      properties: {type: {type: string}}
    ClientTools:
      type: array
      description: Tools that the client runs, for this turn. A call waits with the kind result until it is answered.
      maxItems: 100
      items:
        type: object
        required: [name]
        properties:
          name: {type: string, pattern: "^[A-Za-z0-9_-]{1,64}$"}
          description: {type: string}
          parameters: {type: object, description: The JSON Schema of the arguments.}
    Decision:
      type: object
      properties:
        calls: {type: array, minItems: 1, items: {type: string}, description: Keys of pending calls. The default is all that wait now.}
        reason: {type: string, description: What the model is told with a denial.}
        arguments: {type: object, description: What the one call that is allowed runs with in place of the model's arguments.}
        author: {type: string, default: api, description: "Who decided, for the journal."}
    Answer:
      type: object
      required: [text]
      properties:
        call: {type: string, description: The key of a pending call. It may be left out if only one question or result is awaited.}
        text: {type: string, description: Up to 128 KB.}
        is_error: {type: boolean, description: "The work failed, and the text is why."}
        author: {type: string, default: api, description: "Who answered, for the journal."}
    NewSchedule:
      type: object
      description: Give exactly one of cron, every and at.
      required: [prompt]
      properties:
        prompt: {type: string}
        cron: {type: string, description: "Five fields, or a name such as @daily."}
        every: {type: string, description: "An interval, such as 15m or 7d."}
        at: {type: string, description: "One time: RFC 3339, 2030-01-31 09:00, 17:30 or +2h."}
        tz: {type: string, description: The IANA time zone of cron and at. The default is the server's.}
        session_id: {type: string, description: The session of every firing. By default each has a new one.}
        model: {type: string}
        agent: {type: string}
        metadata: {type: object}
        schema: {type: object}
        goal: {type: string}
    Schedule:
      type: object
      required: [name, status, prompt, model, workspace, next]
      properties:
        name: {type: string}
        status: {enum: [active, paused, done, damaged]}
        cron: {type: string}
        every: {type: string}
        at: {type: string, format: date-time}
        tz: {type: string}
        prompt: {type: string}
        session_id: {type: string}
        agent: {type: string}
        model: {type: string}
        workspace: {type: string}
        set_by: {type: string, description: The session of the agent that set it.}
        next: {type: array, items: {type: string, format: date-time}, description: Up to three times. The first is past if a firing is overdue.}
        last:
          type: object
          required: [session_id, key, time]
          properties:
            session_id: {type: string}
            key: {type: string}
            time: {type: string, format: date-time}
            status: {$ref: "#/components/schemas/Status"}
            interrupted: {type: boolean, description: "The turn has started, and no process is on it."}
        error: {type: string, description: Why a damaged one cannot be read.}
    Action:
      type: object
      required: [input]
      properties:
        input: {type: string, maxLength: 2000}
        hero: {type: string, description: "The hero that the host acts for, in place of the whole party. A seat has only its own."}
    TableView:
      type: object
      required: [table, pending, passages, until]
      properties:
        hero: {type: string, description: A seat's own.}
        table: {type: object, description: "As from /table. A seat's has no seed, and only its own whispers."}
        order: {type: array, items: {type: string}, description: Heroes' names and foes' ids by initiative.}
        pending:
          type: array
          items:
            type: object
            required: [input, status]
            properties:
              hero: {type: string}
              seated: {type: boolean}
              input: {type: string}
              status: {enum: [queued, running, waiting, failed, cancelled]}
        passages: {type: array, items: {$ref: "#/components/schemas/Passage"}}
        next_before: {type: integer}
        until: {type: integer}
    Passage:
      type: object
      required: [id, session_turn, turn, kind, input, text]
      properties:
        id: {type: integer}
        session_turn: {type: integer}
        turn: {type: integer, description: The campaign's turns so far. A turn has been undone if a later passage counts fewer.}
        kind: {enum: [opening, turn, aside, map]}
        hero: {type: string}
        seated: {type: boolean, description: "Whether the hero's own player sent it, and not the host."}
        input: {type: string}
        text: {type: string}
        prompt: {type: string}
        rolls: {type: array, items: {type: object}}
        changes: {type: array, items: {type: string}}
        whispers: {type: array, items: {type: object, required: [hero, text]}}
        map: {type: object}
        notes: {type: array, items: {type: string}, description: "For the host: refused rulings, and failures of the model."}
    Campaign:
      type: object
      properties:
        heroes: {type: array, items: {type: string}, description: The texts of heroes' YAML files. They join the party.}
        premise: {type: string, description: A line from which the model makes up the adventure.}
        adventure: {type: string, description: "The text of an adventure's YAML file. With neither, the bundled one is played."}
        model: {type: string, description: "The game master's model, or none. The default is the server's."}
        seed: {type: integer}
        style: {type: string}
        party:
          type: array
          items:
            type: object
            properties:
              name: {type: string}
              class: {enum: [fighter, rogue, cleric, wizard, barbarian, ranger, paladin, bard]}
              second: {type: string}
              skills: {type: array, items: {type: string}}
              kit: {type: integer}
        settings:
          type: object
          properties:
            difficulty: {enum: [story, normal, hard]}
            gentle: {type: boolean}
            avoid: {type: array, items: {type: string}}
    Image:
      type: object
      required: [media_type, data]
      properties: {media_type: {type: string}, data: {type: string, contentEncoding: base64}}
    Usage:
      type: object
      required: [input_tokens, output_tokens]
      properties:
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        cached_tokens: {type: integer}
        cache_write_tokens: {type: integer}
        reasoning_tokens: {type: integer}
        cost_usd: {type: number}
    Call:
      type: object
      required: [key, name, arguments, session_id]
      properties:
        key: {type: string}
        name: {type: string}
        arguments: {type: [object, "null"]}
        session_id: {type: string}
        workspace: {type: string}
        kind: {type: string, description: "What a pending call waits for: approval, question, signal, timer or result."}
        signal: {type: string, description: The name of the signal.}
        question: {type: string}
        choices: {type: array, items: {type: string}, description: Answers to offer. Any other is taken too.}
        schema: {description: A JSON Schema that the answer must satisfy.}
        until: {type: string, format: date-time, description: "A timer's time, or the deadline of any other wait."}
        since: {type: string, format: date-time}
        no_steering: {type: boolean, description: A message does not end the wait.}
        preview: {type: string, description: "The command or the diff, in a list of pending calls."}
    Result:
      type: object
      required: [session_id, turn, key, status, text, steps, usage, tool_calls_executed, resumed, error, pending]
      properties:
        session_id: {type: string}
        turn: {type: integer, description: Counted from 1. It may be 0 while the turn is running.}
        key: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        text: {type: string}
        output: {description: The answer of a turn that has a schema.}
        steps: {type: integer}
        usage: {$ref: "#/components/schemas/Usage"}
        tool_calls_executed: {type: integer}
        resumed: {type: boolean, description: "The turn had begun before this request, or before this run of it. That need not mean a crash."}
        error: {oneOf: [{$ref: "#/components/schemas/Error"}, {type: "null"}]}
        warnings: {type: array, items: {type: string}, description: "What the answer had to do without, such as a team's member that failed."}
        pending: {type: array, items: {$ref: "#/components/schemas/Call"}}
        queued: {type: integer}
    Spend:
      type: object
      required: [input_tokens, output_tokens, unpriced_tokens]
      properties:
        day: {type: string, format: date}
        model: {type: string}
        input_tokens: {type: integer}
        output_tokens: {type: integer}
        cached_tokens: {type: integer}
        cache_write_tokens: {type: integer}
        reasoning_tokens: {type: integer}
        cost_usd: {type: number, description: That of the calls whose price is known. Absent if none is.}
        unpriced_tokens: {type: integer, description: "The tokens, in and out, that cost_usd leaves out."}
    Report:
      type: object
      required: [session_id, title, status, text, error, pending, live, workspace, created, updated, turns, queued, steps, tool_calls,
        commands, command_failures, failed_commands, crashes, outages, outage_ms, compactions, cleared_results, subagents,
        subagents_failed, working_ms, usage, models, files, pruned_turns]
      properties:
        session_id: {type: string}
        title: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        text: {type: string, description: "The last reply, cut in the middle if it is long."}
        error: {oneOf: [{$ref: "#/components/schemas/Error"}, {type: "null"}]}
        pending: {type: array, items: {$ref: "#/components/schemas/Call"}}
        live: {type: boolean}
        workspace: {type: string}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        files: {type: array, items: {$ref: "#/components/schemas/ChangedFile"}}
        pruned_turns: {type: array, items: {type: integer}, description: Turns that changed more than is still known.}
        parent: {type: string, description: "Set for a subagent, whose files count as its root's."}
        copied_from: {type: string, description: The session that this one is a fork of.}
        turns: {type: integer}
        queued: {type: integer}
        steps: {type: integer}
        tool_calls: {type: integer}
        commands: {type: integer}
        command_failures: {type: integer}
        failed_commands:
          type: array
          description: Up to 20. First those that have not passed since, the newest first.
          items:
            type: object
            required: [command, failures, error, time, passed_later]
            properties:
              command: {type: string}
              failures: {type: integer}
              error: {type: string}
              time: {type: string, format: date-time}
              passed_later: {type: boolean}
        crashes: {type: integer}
        last_crash: {type: string, format: date-time}
        outages: {type: integer}
        outage_ms: {type: integer}
        outage_cause: {type: string, description: That of the last outage.}
        compactions: {type: integer}
        cleared_results: {type: integer, description: Old tool results that were cleared from the context.}
        subagents: {type: integer}
        subagents_failed: {type: integer}
        working_ms: {type: integer, description: The time for which a process had a turn in hand.}
        usage: {$ref: "#/components/schemas/Spend"}
        models: {type: array, items: {$ref: "#/components/schemas/Spend"}}
    Row:
      type: object
      required: [id, title, status, live, queued, created, updated, usage, workspace]
      properties:
        usage: {$ref: "#/components/schemas/Usage"}
        workspace: {type: string}
        campaign: {type: object, required: [turn, location, party], description: "With ?campaigns=true. It has an ending once one is reached."}
        id: {type: string}
        title: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        live: {type: boolean, description: Whether a process is running the session.}
        parent: {type: string}
        queued: {type: integer}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
    Session:
      type: object
      required: [id, title, status, live, home, created, updated, turns, queued, events, usage, context_tokens]
      properties:
        id: {type: string}
        title: {type: string}
        status: {$ref: "#/components/schemas/Status"}
        live: {type: boolean}
        parent: {type: string}
        home:
          type: object
          properties:
            agent: {type: string}
            model: {type: string}
            workspace: {type: string}
            labels: {type: object, additionalProperties: {type: string}}
        created: {type: string, format: date-time}
        updated: {type: string, format: date-time}
        turns: {type: integer}
        queued: {type: integer}
        held: {type: boolean, description: A stop holds the queue back.}
        events: {type: integer}
        usage: {$ref: "#/components/schemas/Usage"}
        context_tokens: {type: integer}
        metadata: {type: object}
        last: {$ref: "#/components/schemas/Result"}
        messages: {type: array, items: {$ref: "#/components/schemas/Message"}}
    Message:
      type: object
      required: [role, content, turn, time]
      properties:
        role: {enum: [user, assistant, tool]}
        content: {type: string}
        images: {type: array, items: {$ref: "#/components/schemas/Image"}}
        tool_calls:
          type: array
          items: {type: object, properties: {id: {type: string}, name: {type: string}, arguments: {type: string}}}
        reasoning: {type: object}
        tool_call_id: {type: string}
        tool: {type: string}
        is_error: {type: boolean}
        turn: {type: integer}
        time: {type: string, format: date-time}
        model: {type: string}
        usage: {$ref: "#/components/schemas/Usage"}
    Hit:
      type: object
      required: [session_id, title, id, type, time, excerpt]
      properties:
        title: {type: string, description: The session's.}
        session_id: {type: string}
        id: {type: integer}
        type: {type: string}
        time: {type: string, format: date-time}
        excerpt: {type: string}
    Event:
      type: object
      required: [type, session_id]
      properties:
        id: {type: integer, description: Only a stored event has one. Ids rise and may skip.}
        type:
          type: string
          description: >-
            Stored: turn_started, turn_resumed, suspended, turn_ended, steer, reply, nudge, goal_met, try_failed, withheld, sleep, decision,
            wait, answer, signal, tool_started, tool_result, compaction, cleared, handoff, step_started, step_ended, files_restored, withdrawn. Live: text, reasoning, reset, warning, progress, tool_output.
        session_id: {type: string}
        time: {type: string, format: date-time}
        turn: {type: integer}
        text: {type: string}
        source: {type: string}
        call: {$ref: "#/components/schemas/Call"}
        calls: {type: array, items: {$ref: "#/components/schemas/Call"}}
        is_error: {type: boolean}
        usage: {$ref: "#/components/schemas/Usage"}
        ms: {type: integer}
        error: {$ref: "#/components/schemas/Error"}
        next: {type: string}
        until: {type: string, format: date-time}
        author: {type: string, description: "Who decided, answered, signalled or steered."}
        result: {$ref: "#/components/schemas/Result"}
    Model:
      type: object
      required: [id, object, created, owned_by]
      properties: {id: {type: string}, object: {const: model}, created: {type: integer}, owned_by: {type: string}}
    Chat:
      type: object
      description: A request of OpenAI's Chat Completions. Other fields than these are ignored.
      required: [messages]
      additionalProperties: true
      properties:
        model: {type: string, description: "provider:model, moa:PRESET or agent:NAME."}
        messages: {type: array, items: {type: object, required: [role]}}
        tools: {type: array, items: {type: object}}
        tool_choice: {type: [string, object]}
        response_format: {type: object}
        stream: {type: boolean}
        stream_options: {type: object, properties: {include_usage: {type: boolean}}}
        max_tokens: {type: integer}
        max_completion_tokens: {type: integer}
        temperature: {type: number}
        stop: {type: [string, array, "null"], items: {type: string}}
        reasoning_effort: {type: string}
        "n": {const: 1}
    Completion:
      type: object
      required: [id, object, created, model, choices]
      properties:
        id: {type: string}
        object: {enum: [chat.completion, chat.completion.chunk]}
        created: {type: integer}
        model: {type: string}
        choices: {type: array, items: {type: object, required: [index, finish_reason]}}
        usage: {type: object, required: [prompt_tokens, completion_tokens, total_tokens]}
