title: The Bell Beneath the Mere
intro: >-
  Forty years ago a canal company dammed this valley, and the village of Old Harrow went under the water. This summer
  the drought has given it back. Every midnight since the chapel tower broke the surface, its bell has rung, and every
  midnight someone in Lowmere gets out of bed and walks into the mud. Six have gone. You came for the reward on the
  notice in your pocket.
start: green

quests:
  - {id: silence, name: Stop the bell, given: true, xp: 3200, text: "End the tolling in Old Harrow, north across the mud, before it takes anyone else."}
  - {id: find-wren, name: Find Wren, xp: 400, text: "Maren's daughter, aged nine, walked out last night in a yellow nightshirt."}
  - {id: the-truth, name: What happened at Old Harrow, xp: 300, text: "Tam heard the bell on the night of the flood. The reeve's loft or the sluice house may hold proof."}
  - {id: lost-brother, name: The captain's brother, xp: 300, text: "Vetch's brother Col went into the chapel and has not come out. She wants word of him."}

secrets:
  - {id: bell-that-night, text: "The bell rang on the night of the flood, when the valley was supposed to be empty."}
  - {id: closed-early, text: "The gates were shut a night early. The clerk who shut them, for a bonus of fifty crowns, was Aldous Crane."}
  - {id: the-vigil, text: "Nineteen people were keeping a last vigil in the chapel when the water came."}
  - {id: his-sister, text: "The ringer, Annis, was Aldous Crane's sister. She rang so that he would hear and open the gates."}
  - {id: hag-woke-her, text: "Mother Sedge woke the ringer on purpose, and feeds on the dreams of those who answer the bell."}
  - {id: wants-names, text: "The dead were never counted. They will rest if their names are read aloud beside the bell."}

items:
  - {id: ledger-page, name: Company Receipt, text: "Fifty crowns to A. Crane, for closing ahead of the day appointed."}
  - {id: chapel-key, name: Chapel Key, text: "Black iron, as long as a hand."}
  - {id: vigil-roll, name: Vigil Roll, text: "Nineteen names on waxed vellum, the last in a child's capitals."}
  - {id: tin-locket, name: Tin Locket, text: "Two children drawn in ink. Underneath: Annis and Aldous, who always comes when I ring."}
  - {id: muffler, name: Gray Muffler, text: "A clapper's hood, knitted from something finer than wool. It is faintly warm."}
  - {id: honey-cake, name: Honey Cake, text: "Wren's favorite, wrapped in a clean cloth."}
  - {id: wardens-blade, name: Warden's Blade, kind: weapon, damage: 1d8, type: radiant, finesse: true, magic: 1, cost: 300, text: "Forty years under water have not marked it. The dead feel its edge."}
  - {id: silver-candlestick, name: Silver Candlestick, cost: 60, text: "Tarnished black, and heavy."}
  - {id: pickles, name: Jar of Pickles, text: "With love from Mother Sedge. Something in it turns over."}

creatures:
  - {id: looter, name: Looter, like: bandit, hp: 8, text: "Mud to the thighs, and not paid enough to die."}
  - {id: vetch-armed, name: Captain Vetch, like: bandit-captain, hp: 36, text: "She fights like someone with somewhere else to be."}
  - {id: drowned-sexton, name: Drowned Sexton, like: skeleton, text: "Bones in a leather apron. Something blunt would break them best."}
  - {id: drowned-mourner, name: Drowned Mourner, like: zombie, text: "Slow, sodden and dressed for church."}
  - {id: sedge-unmasked, name: Mother Sedge, like: sea-hag, hp: 40, text: "Much longer in the arm than she looked sitting down."}
  - {id: the-ringer, name: Annis the Ringer, like: specter, hp: 30, text: "Cold water in the shape of a girl. Plain steel does her little harm."}

places:
  - id: green
    name: Lowmere Green
    words: [village, town, square]
    safe: true
    text: >-
      The grass has burned to straw. Every door around the green has a new bolt, fitted on the outside, and ropes hang
      from the bedroom windows where people have been tying themselves in at night.
    instead:
      - {when: deserted, text: "Every door around the green stands open, with its bolt torn out. Nobody has come back to shut them."}
      - {when: flooded, text: "The bolts have come off the doors. People cross the green quickly, and none of them looks north, or at you."}
      - {when: hushed, text: "The bolts are gone and the green is swept. Everyone looks rested. Nobody is whistling, and the children sit in a row."}
      - {when: confessed, text: "Rain drums on the green and fills the trough. The bolts are off the doors, and the bedroom ropes have gone back to being washing lines."}
      - {when: at-rest, text: "The bolts are off the doors. A new stone stands by the trough with nineteen names on it, facing the reeve's front step."}
      - {when: six-home, text: "The bolts are off the doors, and trestles from the supper still stand on the green. Talk stops whenever the wind is from the north."}
    details:
      - {words: [door, bolt, rope, window, house], when: not over, text: "The bolts are bright and hastily fitted. One has been torn out of its frame from within."}
      - {words: [notice, reward], when: not over, text: "TWO HUNDRED IN GOLD to whoever stops the bell. Apply to A. Crane, Reeve. No questions answered."}
      - {words: [stone, names], when: [at-rest, not confessed], text: "Nineteen names, cut deep. The last is Annis Crane."}
    exits:
      - {to: shore, way: north}
      - {to: inn, way: east}
      - {to: hall, way: west}
      - {to: road, way: south}
    people:
      - id: maren
        name: Maren
        words: [baker, mother, woman]
        when: not deserted
        text: Maren the baker sits on the edge of the dry trough, holding a pair of small shoes.
        motive: She wants her daughter back, and would go herself if the neighbors stopped holding her down.
        greeting: '"You''re here about the notice," says Maren. "Good. Everyone else is here about being sorry."'
        instead:
          - when: flooded
            text: Maren stands at the north end of the green, still holding the shoes.
            motive: She knows who turned the wheel, and wants them to have to look at her.
            greeting: '"She was nine," says Maren. "Did he pay you by the head?"'
          - when: hushed
            text: Maren is setting out loaves, all exactly alike.
            motive: She has her daughter back, and cannot think what else there was to want.
            greeting: '"She sleeps right through now," says Maren. "She used to tell me such nonsense in the mornings."'
          - when: six-home
            text: Maren has flour to the elbows, and keeps one hand on her daughter's collar.
            motive: She has her daughter back, and means to feed the party for life.
            greeting: '"You," says Maren, and cannot get any further. She fills your arms with bread.'
        topics:
          - do: Ask Maren about her daughter
            words: [wren, child, girl, shoes, missing, happened, wrong, help]
            when: not over
            text: >-
              "Wren. She's nine. I tied her wrist to mine, and she undid the knot in her sleep." Maren presses a wrapped
              cake into your hand. "Yellow nightshirt. She'd wake from the grave for one of these. Don't tell me if
              that's a stupid thing to say."
            start: find-wren
            give: honey-cake
            xp: 50
          - do: Ask Maren about the bell
            words: [tolling, ringing, midnight, sleepwalkers, harrow]
            when: not over
            text: >-
              "It doesn't sound like a church bell. It sounds like someone banging on a door." She glances toward the
              inn. "Old Tam has been saying a thing about that bell for forty years. I used to laugh with the rest."
            xp: 25
      - id: wren
        name: Wren
        words: [girl, child, daughter]
        when: six-home
        text: Wren is wearing her shoes, under protest.
        motive: She wants to know whether she is famous.
        greeting: '"I rang a real bell," says Wren, "and I wasn''t even awake for it."'
        instead:
          - {when: hushed, motive: She wants nothing., greeting: '"I don''t remember," says Wren pleasantly. "I don''t think of much."'}
          - {when: bell-broken, motive: She wants to go back to the shore., greeting: '"She''s still calling," says Wren. "Can''t you hear?"'}

  - id: inn
    name: The Dry Heron
    words: [inn, tavern, pub, taproom, bar, shop]
    safe: true
    text: >-
      The taproom is full and nearly silent. People have come here to keep each other awake, and a boy goes between the
      tables with a jug of cold water for anyone who nods.
    instead:
      - {when: deserted, text: "The taproom is empty. A jug lies on its side among the tables."}
      - {when: flooded, text: "The taproom is half full. When you come in, a space clears around the table nearest the door."}
      - {when: hushed, text: "The taproom is tidy and quiet. Everyone has one drink, and goes home at nine."}
      - {when: six-home, text: "Half the taproom is singing, and the other half is asleep on the tables. Nobody wakes them."}
    details:
      - {words: [boy, jug, tables, people, crowd], when: not over, text: "Nobody here has slept properly in a week. The boy takes his work seriously, and eyes you with hope."}
    exits:
      - {to: green, way: west}
    people:
      - id: oda
        name: Oda
        words: [innkeeper, landlady, barkeep, bartender, merchant, trader, shopkeeper]
        when: not deserted
        text: Oda the innkeeper runs the bar, and the village's only shop from the shelf behind it.
        motive: She means to keep Lowmere alive and solvent, in that order, though it is close.
        greeting: '"Beds are free, since nobody dares use them," says Oda. "Everything else costs."'
        instead:
          - {when: flooded, greeting: '"I''ll sell to you," says Oda. "I don''t have to talk to you."'}
          - {when: hushed, greeting: '"I had a plan for this place once," says Oda. "It will come back to me."'}
          - {when: six-home, greeting: '"Every bed taken, and all of them snoring," says Oda. "I could kiss you. Prices are the same."'}
        sells: [potion-of-healing, rope, crowbar, lantern, rations, healers-kit, dagger, mace, shortbow, shield, studded-leather-armor, scale-mail]
        topics:
          - do: Ask Oda for news
            words: [rumors, rumours, gossip, bell, strangers, looters, happening, advice]
            when: not over
            text: >-
              "There's a gang on the causeway, after the chapel silver. They'll want five gold to let you by, and they
              frighten easily. And keep out of the reeds, unless you've business with Mother Sedge. She's the only soul
              in the valley who's put on weight this summer."
            xp: 50
      - id: tam
        name: Old Tam
        words: [drunk, ferryman, man]
        when: not deserted
        text: Old Tam, once the ferryman, has a corner to himself and an empty mug.
        motive: He wants to be believed, once, before he dies.
        greeting: '"Come to laugh?" says Tam. "There''s a queue."'
        instead:
          - {when: flooded, motive: He wants nothing from the party., greeting: '"Two days it rang, this time," says Tam. "And everybody heard."'}
          - {when: hushed, motive: He has forgotten what he wanted., greeting: '"There was a tune I used to know," says Tam, and shrugs.'}
          - when: at-rest
            text: Old Tam has the seat by the fire, a full mug and an audience.
            motive: He has been believed, and is making the most of it.
            greeting: '"Forty years I told them," says Tam. "Sit down. I''m telling them again."'
          - {when: bell-broken, greeting: '"So that''s the last witness gone," says Tam, "bar me."'}
        topics:
          - do: Buy Tam a drink
            words: [ale, beer, pint, mug, round]
            when: [not bell-that-night, not over]
            cost: 1
            text: >-
              He leaves it untouched. "I was on the hill the night they shut the gates. Valley's empty, they told us.
              So who rang the bell? Three hours it rang, and then it rang wet." He hums a slow tune. "That's Harrow
              Evensong. They were singing it. The dead ought to know it still."
            reveal: bell-that-night
            start: the-truth
            set: knows-hymn
            xp: 100
          - do: Ask Tam about the flood
            words: [bell, night, story, harrow, believe, happened, knows, talk]
            when: [not bell-that-night, not over]
            check: persuasion
            dc: 10
            text: >-
              He searches your face for the joke and does not find it. "Valley's empty, they told us, the night they
              shut the gates. So who rang the bell? Three hours it rang, and then it rang wet." He hums a slow tune.
              "Harrow Evensong. They were singing it. The dead ought to know it still."
            reveal: bell-that-night
            start: the-truth
            set: knows-hymn
            xp: 100
            fail: {text: '"Dry throat," says Tam, and looks with great sorrow into his mug.'}
          - do: Ask Tam who shut the gates
            words: [flood, bell, night, reeve, crane, proof, company]
            when: [bell-that-night, not over]
            text: >-
              "Some company clerk. It'll be written down, they wrote everything down. Try the sluice house, west along
              the shore." He turns his mug around. "Or ask the reeve why he's never once been to look at the water."

  - id: hall
    name: The Reeve's Hall
    words: [office, crane]
    text: >-
      This is the best house in Lowmere, and the only one with no window facing the water. Wool has been stuffed into
      every crack of the shutters. A ladder leads up to the loft where the village keeps its papers.
    instead:
      - {when: confessed, text: "The wool has been pulled out of the shutters, and a mason is knocking a window through the north wall. A ladder leads up to the loft."}
      - {when: deserted, text: "The door of the best house in Lowmere swings in the wind. Wet footprints lead in, and dry ones out. A ladder leads up to the loft."}
    details:
      - {words: [wool, shutters, window, desk], when: not confessed, text: "The outer wool is new. The layer beneath it has been there for decades."}
    exits:
      - {to: green, way: east}
      - {to: loft, way: up, words: [ladder], when: loft-open or crane-comes or deserted, locked: "The loft is the reeve's business. You would have to persuade him, or sneak up."}
    choices:
      - do: Sneak up to the loft
        words: [ladder, slip, creep]
        when: [not loft-open, not crane-comes, not deserted]
        check: stealth
        dc: 11
        text: You wait until the old man's head sinks into his hands, and take the ladder two rungs at a time.
        set: loft-open
        go: loft
        fail: {text: 'The third rung shrieks. "That is private," says the reeve, without turning around.'}
    people:
      - id: crane
        name: Reeve Crane
        words: [aldous, man, mayor]
        when: [not crane-comes or over, not deserted]
        text: Reeve Crane sits very straight at his desk, a gray man who has been governing well for thirty years.
        motive: He wants the bell stopped quickly and quietly, and dislikes questions about the past.
        greeting: '"You have read the notice," says the reeve. "I have nothing to add to it but money."'
        instead:
          - when: confessed
            text: Aldous Crane is clearing out his desk. His hands are blistered from the spade.
            motive: He has told the village everything, and will take whatever it decides.
            greeting: '"I am not the reeve any more," he says. "I slept, last night. I had forgotten how it is done."'
          - {when: flooded, motive: He is glad of company in his guilt., greeting: '"It gets no easier," says the reeve. "I can let you have some wool."'}
          - {when: over, motive: "He wants the party gone, and the matter closed.", greeting: '"You have been paid," says the reeve. "I believe that concludes it."'}
        topics:
          - do: Ask Crane about the reward
            words: [job, work, notice, bell, gold, money, pay, help]
            when: not over
            text: >-
              He counts out twenty-five as an advance. "There is a simple way. The river still runs, and the gates at
              the sluice house still close. Shut them, and in two days the tower is under water." You mention the six
              who are out there. "I do not believe they are alive," he says, to the desk.
            gold: 25
            set: crane-offer
            xp: 50
          - do: Study the reeve's face
            words: [crane, insight, lying, hiding, read]
            when: not over
            check: insight
            dc: 11
            final: true
            text: Everyone else in Lowmere is afraid of the bell. This man is ashamed of it. Twice his eyes go to the loft.
            start: the-truth
            xp: 50
            fail: {text: "He has had a long time to practice that face."}
          - do: Persuade Crane to open the loft
            words: [records, papers, archive, ledger, see, ask]
            when: [not loft-open, not crane-comes]
            check: persuasion
            dc: 13
            text: '"Look, then." He seems almost relieved. "I have never been able to burn anything."'
            set: loft-open
            fail: {text: '"Drainage accounts," he says. "They would not interest you."'}
          - do: Confront Crane with the truth
            words: [accuse, receipt, gates, early, flood, proof, bonus, log, sluice, know, drowned, killed]
            when: [closed-early, not over]
            text: >-
              "I was twenty. They told me it was empty." He squares a paper that is already square. "Then I heard the
              bell, and I thought, if I open the gates now they will know it was me. I thought that for three hours."
              He will say no more. It would take something of hers to move him, from the ringer's own house.
            xp: 150
          - do: Show Crane the locket
            words: [give, annis, sister, tin, come]
            when: [tin-locket, not over]
            text: >-
              He reads the words under the picture, and makes a sound like a hinge. After a while he stands and takes
              down his coat. "Go ahead of me," he says. "I am slow on mud. But tell her I am coming."
            set: crane-comes
            reveal: closed-early
            finish: the-truth
            xp: 400

  - id: loft
    name: The Records Loft
    words: [attic, archive]
    text: Forty years of paper bake under the slates, in tidy bundles. One iron box stands apart, and it alone has no dust on it.
    exits:
      - {to: hall, way: down, words: [ladder]}
    choices:
      - do: Open the iron box
        words: [search, examine, chest, lock]
        text: >-
          It is not even locked. Inside are fifty crowns of the old coinage, never spent, and a receipt worn soft with
          handling. You take the paper and leave the coins.
        give: ledger-page
        reveal: closed-early
        finish: the-truth
      - do: Search the bundles
        words: [papers, records, documents]
        check: investigation
        dc: 11
        text: >-
          The company's list of the resettled is nineteen names shorter than the last tax roll of Old Harrow. Someone has
          written "moved away" beside the gap. Behind the bundle is a small red bottle.
        give: potion-of-healing
        xp: 75
        fail: {text: "You learn a good deal about drainage."}

  - id: road
    name: The Coach Road
    words: [milestone]
    text: The road climbs south between dead hedges. The evening coach waits at the milestone, and the driver is keen to be gone before dark.
    instead:
      - {when: deserted, text: "The road climbs south between dead hedges. Grass has grown over the place where the coach used to stop."}
      - {when: over, text: "The road climbs south between the hedges. The coach has been and gone, and for once the driver was in no hurry."}
    details:
      - {words: [driver, coach, horses, milestone], when: not over, text: "The driver has wax in his ears, and so have the horses. He holds up one finger, for one seat."}
    exits:
      - {to: green, way: north}
    choices:
      - do: Board the coach and leave for good
        words: [abandon, quit]
        text: You climb up, and do not look toward the water.
        end: gone

  - id: shore
    name: The Old Shore
    words: [lake, mere, water, beach, jetty]
    text: >-
      A jetty stands on its long legs over nothing. Beyond it lies a mile of cracked mud, and in the middle of the mud
      the roofs of Old Harrow, with the chapel tower leaning above them. Bare footprints lead out along a stone causeway.
    instead:
      - {when: flooded, text: "The jetty stands in water again. The mere lies flat and bright from shore to shore, with nothing to show where the tower is."}
      - {when: bell-broken, text: "Across the mud, the chapel tower has an empty arch. Small shoe prints come down to the end of the jetty, again and again."}
      - {when: over, text: "A jetty stands on its long legs over the mud. The causeway runs out to Old Harrow, and the tower is silent."}
    details:
      - {words: [tower, chapel, roofs, harrow, mud], when: not over, text: "From here you can see the bell in its arch, and a speck of yellow beside it."}
    exits:
      - {to: causeway, way: north, words: [footprints, tracks, mud], when: not flooded, locked: The causeway is under the lake.}
      - {to: reeds, way: east}
      - {to: sluice, way: west}
      - {to: green, way: south}
    choices:
      - do: Examine the footprints
        words: [tracks, prints]
        when: not over
        check: survival
        dc: 9
        text: >-
          Six people, all walking evenly, and none of them dragged. A seventh track comes out of the reeds each night to
          follow them. It is webbed.
        xp: 50
        fail: {text: "The mud has baked and crumbled. You can tell only that they went north."}
      - do: Search under the jetty
        words: [boat, pier]
        when: not flooded
        text: Forty years of dropped things lie in the dust, among them a coil of good rope and a scatter of coins.
        give: rope
        gold: 8

  - id: sluice
    name: The Sluice House
    words: [dam, gates]
    text: >-
      A stone hut squats on top of the dam. What is left of the river slides out through the open gates below. Inside
      are a great iron wheel and, on a shelf, the keeper's old logbook.
    instead:
      - {when: flooded, text: "The gates are shut, and the lake leans on the dam. In the stone hut are the wheel that you turned and the keeper's old logbook."}
    details:
      - {words: [wheel, gates, river], when: not flooded, text: "The wheel has been greased this week. Closing the gates would drown Old Harrow again, with whoever is in it."}
    exits:
      - {to: shore, way: east}
    choices:
      - do: Read the logbook
        words: [log, book, shelf]
        text: >-
          The closing was set for the first of October. The entry is dated the thirtieth of September, in a young, neat
          hand: "Gates shut at dusk, per bonus. A. Crane." Under it: "Bell." Under that: "Bell." It goes on down the page.
        reveal: closed-early
        finish: the-truth
      - do: Turn the wheel and drown Old Harrow for good
        words: [close, shut, gates, flood]
        when: crane-offer
        text: The wheel turns more easily than such a thing should. Below you, the river stops and begins to think.
        finish: silence
        end: deep-water

  - id: reeds
    name: The Reed Beds
    words: [marsh, swamp]
    text: The last wet ground in the valley lies here, under reeds twice your height. A path of planks winds east toward a thread of smoke.
    exits:
      - {to: hut, way: east, words: [planks, smoke, path], when: frog, locked: The frog is sitting on the only path.}
      - {to: shore, way: west}
    fights:
      - id: frog
        text: A frog the size of a calf sits across the planks, looking hungry in a patient way.
        foes: giant-frog
        extra: giant-crab
        won: {xp: 75}
    choices:
      - do: Feed the frog your rations
        words: [give, throw, toss, food, offer]
        when: [rations, not frog]
        text: It takes the bread, the cheese and the wrapping, and sinks out of sight with its eyes shut.
        take: rations
        peace: frog
      - do: Calm the frog
        words: [shoo, coax, lure, soothe]
        when: not frog
        check: animal-handling
        dc: 11
        text: You tickle the water with a reed until it flops off after the ripple.
        peace: frog
        fail: {text: "It watches your waving hand, and decides that it is a fly.", fight: frog}

  - id: hut
    name: Mother Sedge's Hut
    words: [house, hag, witch]
    text: >-
      The hut is an upturned barge, and very snug. Six glass jars stand along a shelf, and in each something pale turns
      over, like a sleeper.
    instead:
      - {when: hag-fight, text: "The hut is an upturned barge, cold now, with broken glass along its shelf."}
      - {when: hushed, text: "The hut is an upturned barge, and has grown new shelves. There is a jar for everyone in Lowmere."}
      - {when: over, text: "The hut is an upturned barge, and very snug. The glass jars along its shelf are empty."}
    exits:
      - {to: reeds, way: west}
    fights:
      - id: hag-fight
        called: true
        text: Mother Sedge puts down her knitting and stands up, and goes on standing up.
        foes: sedge-unmasked
        extra: giant-frog
        parley: 16
        won:
          text: The jars crack, one after another, and six small sighs go out toward the chapel. Under the shelf is her hoard.
          reveal: hag-woke-her
          give: greater-healing-potion
          gold: 60
          xp: 200
    choices:
      - do: Examine the jars
        words: [shelf, glass]
        when: [not hag-fight, not over]
        check: arcana
        dc: 10
        text: They are dreams, drawn off like cream. The smallest jar holds a kitchen, and a smell of honey.
        reveal: hag-woke-her
        xp: 150
        fail: {text: '"Pickles," says Mother Sedge.'}
    people:
      - id: sedge
        name: Mother Sedge
        words: [hag, witch, woman, crone]
        when: not hag-fight
        fight: hag-fight
        text: Mother Sedge, round and rosy, is knitting something gray. Her skirts hide her feet.
        motive: She likes a bargain, never tells an outright lie, and is always a little hungry.
        greeting: '"A visitor, and awake!" says Mother Sedge. "What a change."'
        instead:
          - {when: hushed, greeting: '"My benefactors!" says Mother Sedge, who has had to let out her skirts. "Do take a pickle."'}
          - {when: over, greeting: '"You have spoiled a very good larder," says Mother Sedge. "But there will be other dry summers."'}
        topics:
          - do: Ask Sedge about the bell
            words: [ringer, ghost, sleepers, help, stop]
            when: not over
            text: >-
              "Poor lamb, she only wants somebody to come. I could hush her for you. The six would walk home by morning,
              and all I'd keep is what they do with their eyes shut. Theirs and the village's. Who'd miss it?"
            set: sedge-offer
            xp: 75
          - do: Accept her bargain
            words: [agree, deal, offer, yes, muffler]
            when: [sedge-offer, not over]
            text: She bites off the thread and hands you her knitting. "Over the clapper, dear. Like a tea cosy."
            give: muffler
          - do: Threaten Sedge into freeing the dreams
            words: [confront, accuse, jars, demand, release]
            when: [hag-woke-her, not over]
            check: intimidation
            dc: 14
            text: You hold her own lamp under the tarred roof until she believes you. She goes into the water like an eel, cursing.
            peace: hag-fight
            fail: {text: '"Oh, what a pity," she says.', fight: hag-fight}

  - id: causeway
    name: The Causeway
    words: [barricade]
    text: The old road runs across the lake bed, furred with dry weed. Halfway over, a rowing boat has been dragged across it to make a gate.
    exits:
      - {to: street, way: north, words: [boat, across], when: toll, locked: The looters are in the way.}
      - {to: shore, way: south}
    fights:
      - id: toll
        words: [bandit, guard, gang, men, thug]
        text: Two looters lounge against the boat. "Five gold," says one. "It's a toll. We've got a sign."
        foes: [looter, looter]
        extra: looter
        parley: 11
        won: {xp: 100}
    choices:
      - do: Pay the toll
        words: [give, gold, looters, five, bribe]
        when: not toll
        cost: 5
        text: They seem surprised that it worked. "Captain's in the mill, west of the street," one offers. "She's not herself."
        peace: toll
      - do: Frighten the looters off
        words: [threaten, intimidate, scare]
        when: not toll
        check: intimidation
        dc: 10
        text: You ask which of them will be on watch at midnight, when the bell picks its next. They leave the sign behind.
        peace: toll
        fail: {text: "They look at each other, count you, and draw.", fight: toll}
      - do: Sneak past the looters
        words: [around, mud, boat]
        when: not toll
        check: stealth
        dc: 11
        text: You go wide over the mud, on your belly, while they argue about the spelling of "toll".
        peace: toll
        go: street
        fail: {text: "The crust breaks under you with a noise like a kiss.", fight: toll}

  - id: street
    name: The Drowned Street
    words: [harrow, ruins]
    text: >-
      Old Harrow has one street, and all of it is the same gray. Mussels hang from the door knockers. Smoke rises from
      the mill, a cottage has a bell carved over its door, and at the top of the street is the chapel gate.
    details:
      - {words: [mussels, knockers, houses, doors], text: "Most of the houses were stripped before the water came. In five or six, the table is still laid."}
    exits:
      - {to: churchyard, way: north, words: [chapel, gate, footprints]}
      - {to: cottage, way: east}
      - {to: mill, way: west, words: [smoke]}
      - {to: causeway, way: south}
    choices:
      - do: Search the houses
        words: [ruins, buildings, loot]
        check: perception
        dc: 11
        text: Under a fallen dresser you find a candlestick that the looters missed.
        give: silver-candlestick
        xp: 50
        fail: {text: "A floor gives way and drops you into a cellar full of shells.", damage: 1d4}

  - id: cottage
    name: The Ringer's Cottage
    words: [house, home]
    text: It is one room, with two small beds and a hearth full of silt. A stone crock sits on the mantel, its lid sealed with wax.
    details:
      - {words: [beds, hearth], text: "A string runs from one bed to a tiny bell above the other, so that one child could call the other in the night."}
    exits:
      - {to: street, way: west}
    fights:
      - id: crab
        text: A giant crab has moved into the hearth, and raises both claws at anyone who nears the mantel.
        foes: giant-crab
        extra: giant-crab
        won: {xp: 75}
    choices:
      - do: Lure the crab outside
        words: [coax, distract, shoo, mussels, feed]
        when: not crab
        check: survival
        dc: 10
        text: You lay a trail of mussels out of the door. It follows them sideways up the street.
        peace: crab
        fail: {text: "It prefers your ankle.", fight: crab}
      - do: Open the crock
        words: [examine, search, jar, mantel, lid, wax, take, break]
        when: crab
        text: >-
          Inside, quite dry, are a locket and a note. "Aldous, nineteen of us are sitting up in the chapel tonight, to
          say goodbye to it. We'll be out by morning, well before your gates. Come if you can. I'll ring. Annis." It was
          never sent. The reeve ought to see this.
        give: tin-locket
        reveal: [the-vigil, his-sister]
        xp: 250

  - id: mill
    name: The Looters' Mill
    words: [camp]
    safe: true
    text: The looters have camped on the mill's upper floor. There are bedrolls for eight, and sacks for a great deal more silver than they have found.
    exits:
      - {to: street, way: east}
    fights:
      - id: vetch-fight
        called: true
        text: Vetch sighs, and has two blades out before the sigh is finished.
        foes: vetch-armed
        extra: looter
        parley: 12
        won: {text: "The key lies on the boards where she threw it.", give: chapel-key, gold: 30}
    people:
      - id: vetch
        name: Captain Vetch
        words: [leader, woman, boss, looter]
        when: [not vetch-fight, not deserted]
        fight: vetch-fight
        text: Captain Vetch stands at the window, watching the chapel and turning an iron key in her fingers.
        motive: She came for silver, but now wants only her brother back, without her crew seeing that she is afraid.
        greeting: '"If you''ve come to arrest us, there''s a wait," says Vetch.'
        instead:
          - when: six-home
            text: Captain Vetch is packing, and shouting at a big lad with COL on his knuckles, who looks pleased about it.
            motive: She has her brother back, and wants to be far from any water.
            greeting: '"He walked in and asked what was for breakfast," says Vetch. "I owe you. Don''t spread it about."'
        sells: [potion-of-healing, crowbar, rope, warhammer, rapier]
        topics:
          - do: Ask Vetch about the chapel
            words: [key, brother, wrong, bell, silver, col, help, watching]
            when: not over
            text: >-
              "My brother Col walked in there on Tuesday with his eyes shut. The door opens for sleepers and locks
              behind them. I've had the key for three days." She looks at it. "I got as far as the gate. Here. Find out
              if he's breathing, and you can sleep under my roof whenever you like."
            give: chapel-key
            start: lost-brother
            xp: 100
          - do: Tell Vetch that Col is alive
            words: [brother, news, found, breathing]
            when: saw-col or six-home
            text: She turns back to the window for some time. Then she gives you the best things in the camp, roughly, as if they were in her way.
            give: greater-healing-potion
            gold: 40
            finish: lost-brother

  - id: churchyard
    name: The Churchyard
    words: [graveyard, graves, cemetery]
    text: The headstones lean all one way, combed by the water. A path runs between them to the chapel's oak door.
    notes:
      - {when: confessed, text: "Nineteen new graves have been filled, and each has a name."}
    details:
      - {words: [headstones, graves, stones], when: not confessed, text: "No stone here is dated the year of the flood. Someone has lately dug nineteen neat graves, and they are empty."}
    exits:
      - {to: nave, way: north, words: [door, inside], when: [wardens, door-open], locked: "The chapel door is locked, and the only path to it runs between the graves."}
      - {to: street, way: south}
    fights:
      - id: wardens
        words: [dead, skeleton, zombie, undead]
        text: Two of the dead stand on the path, a sexton with a sharpened spade and a mourner in a rotted veil. They are trying to hum something.
        foes: [drowned-sexton, drowned-mourner]
        extra: drowned-mourner
        won: {xp: 250}
    choices:
      - do: Sing Harrow Evensong
        words: [hum, hymn, song, tune]
        when: [knows-hymn, not wardens]
        text: You give them the line that they have been missing for forty years. They finish the verse, and stand aside like ushers.
        peace: wardens
        xp: 100
      - do: Pray for the dead
        words: [prayer, rites, bless, sexton, mourner]
        when: not wardens
        check: religion
        dc: 12
        text: At the old words the sexton takes off what remains of his cap. They let you by.
        peace: wardens
        fail: {text: "You stumble on the words. They have waited too long to hear them said badly.", fight: wardens}
      - do: Sneak between the headstones
        words: [past, around, dead, graves]
        when: not wardens
        check: stealth
        dc: 12
        text: You go from stone to stone and reach the porch. They never look behind them.
        peace: wardens
        fail: {text: "A mussel shell cracks under your heel.", fight: wardens}
      - do: Unlock the door with the chapel key
        words: [use, open]
        when: [wardens, chapel-key, not door-open]
        text: The lock turns as if it had been oiled yesterday.
        set: door-open
        xp: 100
      - do: Force the chapel door
        words: [break, kick, bash, pry, open, smash, crowbar]
        when: [wardens, not door-open]
        check: athletics
        dc: 14
        text: The hinges tear out of the wet stone.
        set: door-open
        xp: 100
        fail: {text: "Bog oak is harder than your shoulder. Somebody must have the key.", damage: 1d4}
      - do: Pick the lock
        words: [door, tools, lockpick]
        when: [wardens, thieves-tools, not door-open]
        check: sleight-of-hand
        dc: 13
        text: It is a big, honest lock, and it gives up.
        set: door-open
        xp: 100
        fail: {text: "The wards are packed with silt. It will take another try."}

  - id: nave
    name: The Chapel Nave
    words: [church]
    text: >-
      Green light falls through the weed on the windows. Five people in nightclothes sit in the pews with their eyes
      shut, and between them are damp places, as if others were sitting there too. One stair winds up and another down.
    instead:
      - {when: deserted, text: "Every pew is full. All Lowmere sits here in its nightclothes, with its eyes shut. One stair winds up and another down."}
      - {when: at-rest, text: "The pews are empty, and drying in the green light. One stair winds up and another down."}
      - {when: bell-broken, text: "The bell lies in pieces among the empty pews, under the hole that it made. One stair winds up and another down."}
      - {when: six-home, text: "The sleepers have gone home, and only the damp places are left in the pews. One stair winds up and another down."}
    details:
      - {words: [pews, damp, places, windows], when: not at-rest, text: "You count eighteen damp places. A tide mark runs around the walls, with scratches above it."}
    exits:
      - {to: belfry, way: up, words: [stairs]}
      - {to: crypt, way: down, words: [stairs]}
      - {to: churchyard, way: south}
    choices:
      - do: Examine the sleepers
        words: [wake, people, sleepwalkers, col, check, five]
        when: not over
        text: >-
          They are cold, and cannot be woken, but they breathe. One is a big lad with a looter's boots and the name COL
          inked on his knuckles. There is no child among them. Small footprints go on up the tower stair.
        set: saw-col
        xp: 150
      - do: Read the writing on the altar
        words: [examine, inscription, scratches, search, wall]
        text: >-
          It was scratched with a nail, in the dark, by someone standing on the altar. "Sexton has put our names in the
          crypt chest. Whoever finds us, read them by the bell, so it is known we were here."
        reveal: [wants-names, the-vigil]
        xp: 200

  - id: crypt
    name: The Crypt
    words: [cellar, vault]
    text: Black water stands knee deep between the tombs. On the highest lies a stone knight with a real sword, and at his feet is a lead chest.
    exits:
      - {to: nave, way: up, words: [stairs]}
    fights:
      - id: ghoul-fight
        text: A ghoul crouches on the chest, thin from long disappointment. "They won't lie down," it complains. "Can't eat them till they lie down."
        foes: ghoul
        extra: giant-rat
        parley: 13
        won: {xp: 200}
    choices:
      - do: Trick the ghoul into leaving
        words: [lie, deceive, bluff, tell, graves, food]
        when: not ghoul-fight
        check: deception
        dc: 11
        text: You describe a battlefield, two valleys over, that nobody has tidied. It is up the stairs before you finish.
        peace: ghoul-fight
        fail: {text: '"You," it says thoughtfully, "would lie down."', fight: ghoul-fight}
      - do: Open the lead chest
        words: [search, examine, names, box]
        when: ghoul-fight
        text: The seal has held. Inside is one sheet of waxed vellum, signed by nineteen hands.
        give: vigil-roll
        reveal: wants-names
        xp: 250
      - do: Take the knight's sword
        words: [blade, tomb]
        when: ghoul-fight
        text: The stone fingers open without any fuss.
        give: wardens-blade

  - id: belfry
    name: The Belfry
    words: [tower, top]
    text: The bell hangs in its arch, green and dripping in the driest summer in memory. The whole valley lies below you.
    instead:
      - {when: at-rest, text: "The bell hangs dry and still in its arch. A swallow has been looking it over."}
      - {when: bell-broken, text: "The arch is empty, and there is a hole in the floor. A puddle keeps creeping to where the rope used to hang."}
      - {when: hushed, text: "The bell swings and swings in its gray hood, and makes no sound at all."}
    notes:
      - {when: [not find-wren, not over], text: "A little girl in a yellow nightshirt stands asleep at the very edge, with both hands on the rope."}
      - {when: [crane-comes, not over], text: "Slow steps are climbing the stair behind you, and stopping often."}
      - {when: [crane-comes, wants-names, not vigil-roll, not over], text: "The reeve will need the names from the crypt before he can face her."}
    details:
      - {words: [girl, child, wren], when: not over, text: "Her feet are black with mud. She is a very long way up for someone of nine."}
      - {words: [bell, rope, clapper], when: not bell-broken, text: "The bronze is worn thin where the clapper strikes. The rope is worn in two places, the width of a girl's hands."}
    exits:
      - {to: nave, way: down, words: [stairs]}
    fights:
      - id: ringer-fight
        called: true
        text: Annis lets go of the rope. All the cold of the lake bottom comes at you across the boards.
        foes: the-ringer
        extra: drowned-mourner
        won: {text: "She falls as a bucketful of water. Already it is creeping back toward the rope; only breaking the bell will finish this.", xp: 300}
    people:
      - id: annis
        name: Annis
        words: [ghost, ringer, spirit]
        when: [not ringer-fight, not at-rest]
        fight: ringer-fight
        text: Annis the ringer, seventeen years old and made of lake water, is hauling on the rope.
        motive: She is ringing for help, and does not understand that the people who come are harmed by it.
        greeting: '"Is he coming?" says Annis. "The water''s at the second stair. I keep ringing, and the wrong people come."'
        instead:
          - {when: hushed, greeting: '"Why can''t I hear it?" says Annis. "How will he know to come?"'}
        topics:
          - do: Ask Annis what she wants
            words: [why, ringing, stop, help, who, waiting, bell]
            when: not over
            text: >-
              "For Aldous to come. He's my brother; he has the gates." She frowns. "Or for someone to say that we were
              here. The names are in the crypt. It's been such a long night. I had got to sleep, and an old woman from
              the reeds woke me up."
            reveal: [wants-names, his-sister, hag-woke-her]
            xp: 150
    choices:
      - do: Wake Wren with the honey cake
        words: [give, girl, child, offer, feed, use]
        when: [honey-cake, not find-wren, not over]
        text: Her nose wakes first. She steps back from the edge, eats the whole cake, and asks whether she is in trouble.
        take: honey-cake
        finish: find-wren
      - do: Pull the girl back from the edge
        words: [grab, wren, child, rescue, save]
        when: [not find-wren, not over]
        check: athletics
        dc: 11
        text: You get an arm around her and pry her fingers from the rope. She wakes, and bites you, and then holds on.
        finish: find-wren
        fail: {text: "The rope swings you into the bell. She does not stir.", damage: 1d6}
      - do: Let Crane read the names
        words: [roll, aloud, reeve, aldous, give, hand]
        when: [vigil-roll, crane-comes]
        text: You put the vellum into the old man's hands, and stand back.
        finish: [find-wren, silence]
        end: he-came
      - do: Read the names aloud
        words: [roll, vigil, recite, speak, say]
        when: [vigil-roll, not crane-comes]
        text: You unroll the vellum and begin at the top.
        finish: [find-wren, silence]
        end: nineteen
      - do: Put the muffler on the bell
        words: [use, hang, clapper, tie, muffle]
        when: [muffler, not hag-fight]
        text: It fits as though it had been measured.
        take: muffler
        finish: [find-wren, silence]
        end: dreamless
      - do: Attack the ringer to reach the bell
        words: [break, smash, destroy]
        when: [not ringer-fight, not over]
        repeat: true
        text: She sees what you mean to do.
        fight: ringer-fight
      - do: Break the bell
        words: [smash, destroy, crack, shatter]
        when: ringer-fight
        text: You knock out the pins. The bell goes down through three floors, and says one last word at the bottom.
        finish: [find-wren, silence]
        end: broken

endings:
  - id: he-came
    name: Who Always Comes
    text: >-
      Aldous Crane reads eighteen names in a clerk's clear voice, and cannot read the nineteenth. "You took your time,"
      says Annis. "Yes," he says. She looks for a while at what the time has done to him, and then she lets go of the
      rope and takes his arm. Below, five sleepers wake and complain of the cold. In the morning the reeve tells Lowmere
      everything, pays you what the notice promised, and goes out with the sexton's spade to fill nineteen graves. You
      carry Wren home across the mud. You are halfway there when it starts to rain.
    gold: 200
    set: [over, six-home, at-rest, confessed]
  - id: nineteen
    name: Nineteen Names
    text: >-
      With each name, something in the nave below gets up and goes out. Annis is the last. "He didn't come," she says,
      and you cannot tell her otherwise; but she nods, and is a wet mark on the boards. The sleepers wake. Maren does not
      let go of Wren for two days. The names are cut into a stone on the green, where the reeve must pass them every
      morning. He pays you in full, and never says a word.
    gold: 200
    set: [over, six-home, at-rest]
  - id: broken
    name: Scrap Bronze
    text: >-
      The sleepers wake screaming, but they wake. Lowmere gives you a supper, and the reeve gives you two hundred in gold
      and his warm thanks. In autumn the water comes back over Old Harrow. Wren grows up well enough, except that she
      will stand for hours on the shore. Someone down there is still calling, she says, and now has nothing to call with.
    gold: 200
    set: [over, six-home, bell-broken]
  - id: dreamless
    name: A Quiet Village
    text: >-
      Annis hauls on the rope, and there is no sound, and she goes on hauling. The six walk home by morning. Everyone in
      Lowmere sleeps soundly that night and every night after, and no one there ever again has a dream, or makes up a
      song, or thinks of leaving. The reeve pays you without a flicker. Each midwinter you get a jar of pickles, with
      Mother Sedge's love.
    gold: 200
    give: pickles
    set: [over, six-home, hushed]
  - id: deep-water
    name: Deep Water
    text: >-
      It takes two days. The bell rings through both of them, and for some of the time there is a speck of yellow in the
      arch. Then it is quiet. The reeve pays you, and you see that he knows just how you feel. Years later, in another
      country, you find yourself stuffing wool into the shutters.
    gold: 200
    set: [over, flooded]
  - id: gone
    name: The Evening Coach
    text: >-
      It is not your village. You hear later that the bell rang until the autumn rains, and that the coach does not stop
      at Lowmere now, there being no one to get on. Some nights you wake at twelve, standing by the door.
    set: [over, deserted]
