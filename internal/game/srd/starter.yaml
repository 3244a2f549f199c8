# The starter set. Its numbers are those of the SRD 5.2 and its words are this project's.
#
# This work includes material from the System Reference Document 5.2 ("SRD 5.2") by Wizards of the Coast LLC,
# available at https://www.dndbeyond.com/srd. The SRD 5.2 is licensed under the Creative Commons Attribution 4.0
# International License, available at https://creativecommons.org/licenses/by/4.0/legalcode.

creatures:
  - {name: Commoner, type: humanoid, ac: 10, hp: 4, xp: 10, scores: [10, 10, 10, 10, 10, 10], text: "Someone with no training in arms.",
     attacks: [{name: club, bonus: 2, damage: 1d4, type: bludgeoning}]}
  - {name: Bandit, type: humanoid, ac: 12, hp: 11, xp: 25, scores: [11, 12, 12, 10, 10, 10], text: "A robber who likes long odds in their own favor.",
     attacks: [{name: scimitar, bonus: 3, damage: 1d6+1, type: slashing}]}
  - {name: Bandit Captain, type: humanoid, ac: 15, hp: 52, xp: 450, scores: [15, 16, 14, 14, 11, 14], text: "Leads by being the best blade in the band.",
     attacks: [{name: scimitar, bonus: 5, damage: 1d6+3, type: slashing}, {name: scimitar, bonus: 5, damage: 1d6+3, type: slashing}]}
  - {name: Guard, type: humanoid, ac: 16, hp: 11, xp: 25, scores: [13, 12, 12, 10, 11, 10], text: "Paid to stand in the way.",
     attacks: [{name: spear, bonus: 3, damage: 1d6+1, type: piercing}]}
  - {name: Cultist, type: humanoid, ac: 12, hp: 9, xp: 25, scores: [11, 12, 10, 10, 11, 10], text: "More faith than armor.",
     attacks: [{name: sickle, bonus: 3, damage: 1d4+2, type: slashing}]}
  - {name: Scout, type: humanoid, ac: 13, hp: 16, xp: 100, scores: [11, 14, 12, 11, 13, 11], text: "Quick, wary and at home outdoors.",
     attacks: [{name: shortsword, bonus: 4, damage: 1d6+2, type: piercing}, {name: shortsword, bonus: 4, damage: 1d6+2, type: piercing}]}
  - {name: Tough, type: humanoid, ac: 12, hp: 32, xp: 100, scores: [15, 12, 14, 10, 10, 11], text: "Hired for size.",
     attacks: [{name: mace, bonus: 4, damage: 1d6+2, type: bludgeoning}]}
  - {name: Goblin Minion, type: fey, ac: 12, hp: 7, xp: 25, scores: [8, 15, 10, 10, 8, 8], text: "Brave only in a crowd.",
     attacks: [{name: dagger, bonus: 4, damage: 1d4+2, type: piercing}]}
  - {name: Goblin Warrior, type: fey, ac: 15, hp: 10, xp: 50, scores: [8, 15, 10, 10, 8, 8], text: "Small, fast and fond of ambushes.",
     attacks: [{name: scimitar, bonus: 4, damage: 1d6+2, type: slashing}]}
  - {name: Goblin Boss, type: fey, ac: 17, hp: 21, xp: 200, scores: [10, 15, 10, 10, 8, 10], text: "The goblin with the best armor.",
     attacks: [{name: scimitar, bonus: 4, damage: 1d6+2, type: slashing}, {name: scimitar, bonus: 4, damage: 1d6+2, type: slashing}]}
  - {name: Kobold Warrior, type: dragon, ac: 14, hp: 7, xp: 25, scores: [7, 15, 9, 8, 7, 8], text: "A scaly tunneler that trusts in traps.",
     attacks: [{name: dagger, bonus: 4, damage: 1d4+2, type: piercing}]}
  - {name: Bugbear Warrior, type: fey, ac: 14, hp: 33, xp: 200, scores: [15, 14, 13, 8, 11, 9], text: "Long arms and a quiet tread.",
     attacks: [{name: grab, bonus: 4, damage: 2d6+2, type: bludgeoning, inflicts: grappled}]}
  - {name: Sea Hag, type: fey, ac: 14, hp: 52, xp: 450, scores: [16, 13, 16, 12, 12, 13], text: "A water-dwelling maker of bad bargains.",
     attacks: [{name: claws, bonus: 5, damage: 2d6+3, type: slashing}]}
  - {name: Ogre, type: giant, ac: 11, hp: 68, xp: 450, scores: [19, 8, 16, 5, 7, 7], text: "Huge, hungry and easily fooled.",
     attacks: [{name: greatclub, bonus: 6, damage: 2d8+4, type: bludgeoning}]}
  - {name: Giant Rat, type: beast, ac: 13, hp: 7, xp: 25, scores: [7, 16, 11, 2, 10, 4], text: "A rat as big as a terrier.",
     attacks: [{name: bite, bonus: 5, damage: 1d4+3, type: piercing}]}
  - {name: Giant Crab, type: beast, ac: 15, hp: 13, xp: 25, scores: [13, 13, 11, 1, 9, 3], text: "A shell like a shield, with pincers.",
     attacks: [{name: claw, bonus: 3, damage: 1d6+1, type: bludgeoning, inflicts: grappled}]}
  - {name: Giant Frog, type: beast, ac: 11, hp: 18, xp: 50, scores: [12, 13, 11, 2, 10, 3], text: "Mostly mouth.",
     attacks: [{name: bite, bonus: 3, damage: 1d6+2, type: piercing, inflicts: grappled}]}
  - {name: Giant Spider, type: beast, ac: 14, hp: 26, xp: 200, scores: [14, 16, 12, 2, 11, 4], text: "Its venom does as much harm as its fangs.",
     attacks: [{name: bite, bonus: 5, damage: 1d8+2d6+3, type: piercing}]}
  - {name: Mastiff, type: beast, ac: 12, hp: 5, xp: 25, scores: [13, 14, 12, 3, 12, 7], text: "A heavy guard dog.",
     attacks: [{name: bite, bonus: 3, damage: 1d6+1, type: piercing, inflicts: prone}]}
  - {name: Wolf, type: beast, ac: 12, hp: 11, xp: 50, scores: [14, 15, 12, 3, 12, 6], text: "Drags its prey to the ground.",
     attacks: [{name: bite, bonus: 4, damage: 1d6+2, type: piercing, inflicts: prone}]}
  - {name: Dire Wolf, type: beast, ac: 14, hp: 22, xp: 200, scores: [17, 15, 15, 3, 12, 7], text: "A wolf as tall as a pony.",
     attacks: [{name: bite, bonus: 5, damage: 1d10+3, type: piercing, inflicts: prone}]}
  - {name: Brown Bear, type: beast, ac: 11, hp: 22, xp: 200, scores: [17, 12, 15, 2, 13, 7], text: "Best left to its dinner.",
     attacks: [{name: bite, bonus: 5, damage: 1d8+3, type: piercing}, {name: claw, bonus: 5, damage: 1d4+3, type: slashing, inflicts: prone}]}
  - {name: Owlbear, type: monstrosity, ac: 13, hp: 59, xp: 700, scores: [20, 12, 17, 3, 12, 7], text: "Feathers, fur and a foul temper.",
     attacks: [{name: talons, bonus: 7, damage: 2d8+5, type: slashing}, {name: talons, bonus: 7, damage: 2d8+5, type: slashing}]}
  - {name: Skeleton, type: undead, ac: 14, hp: 13, xp: 50, scores: [10, 16, 15, 6, 8, 5], immune: [poison], vulnerable: [bludgeoning], text: "Bones that still follow orders. Blunt weapons break them best.",
     attacks: [{name: shortsword, bonus: 5, damage: 1d6+3, type: piercing}]}
  - {name: Zombie, type: undead, ac: 8, hp: 15, xp: 50, scores: [13, 6, 16, 3, 6, 5], immune: [poison], text: "Slow, and past caring.",
     attacks: [{name: fists, bonus: 3, damage: 1d8+1, type: bludgeoning}]}
  - {name: Ghoul, type: undead, ac: 12, hp: 22, xp: 200, scores: [13, 15, 10, 7, 10, 6], immune: [poison], text: "An eater of the dead that will settle for the living.",
     attacks: [{name: bite, bonus: 4, damage: 2d6+2, type: piercing}, {name: bite, bonus: 4, damage: 2d6+2, type: piercing}]}
  - {name: Specter, type: undead, ac: 12, hp: 22, xp: 200, scores: [1, 14, 11, 10, 10, 11], resists: [acid, bludgeoning, cold, fire, lightning, piercing, slashing, thunder], immune: [necrotic, poison], text: "A grudge with no body. Steel does it little harm.",
     attacks: [{name: freezing touch, bonus: 4, damage: 2d6, type: necrotic}]}
  - {name: Animated Armor, type: construct, ac: 18, hp: 33, xp: 200, scores: [14, 11, 13, 1, 3, 1], immune: [poison, psychic], text: "An empty suit that keeps its post.",
     attacks: [{name: gauntlet, bonus: 4, damage: 1d6+2, type: bludgeoning}, {name: gauntlet, bonus: 4, damage: 1d6+2, type: bludgeoning}]}

spells:
  - {name: Fire Bolt, level: 0, attack: true, damage: 1d10, type: fire, text: "A spell attack for 1d10 fire damage, 2d10 from level 5."}
  - {name: Ray of Frost, level: 0, attack: true, damage: 1d8, type: cold, text: "A spell attack for 1d8 cold damage, 2d8 from level 5."}
  - {name: Shocking Grasp, level: 0, attack: true, damage: 1d8, type: lightning, text: "A touch for 1d8 lightning damage, 2d8 from level 5."}
  - {name: Sacred Flame, level: 0, save: dexterity, damage: 1d8, type: radiant, text: "One foe makes a Dexterity save or takes 1d8 radiant damage, 2d8 from level 5."}
  - {name: Light, level: 0, text: "One object shines like a torch for an hour."}
  - {name: Mage Hand, level: 0, text: "A ghostly hand carries up to ten pounds, as far as thirty feet away."}
  - {name: Spare the Dying, level: 0, text: "A dying companion becomes stable."}
  - {name: Vicious Mockery, level: 0, save: wisdom, damage: 1d6, type: psychic, condition: mocked, rounds: 1, text: "One foe makes a Wisdom save or takes 1d6 psychic damage, 2d6 from level 5, and makes its next attack with disadvantage."}
  - {name: Starry Wisp, level: 0, attack: true, damage: 1d8, type: radiant, text: "A spell attack for 1d8 radiant damage, 2d8 from level 5."}
  - {name: Magic Missile, level: 1, damage: 1d4+1, type: force, bolts: 3, text: "Three darts that never miss, for 1d4+1 force damage each."}
  - {name: Burning Hands, level: 1, save: dexterity, half: true, damage: 3d6, upcast: 1d6, type: fire, targets: 3, text: "Up to three foes take 3d6 fire damage, or half on a Dexterity save."}
  - {name: Thunderwave, level: 1, save: constitution, half: true, damage: 2d8, upcast: 1d8, type: thunder, targets: 3, text: "Up to three foes take 2d8 thunder damage, or half on a Constitution save."}
  - {name: Sleep, level: 1, save: wisdom, condition: asleep, rounds: 3, targets: 2, text: "Up to two living foes make a Wisdom save or sleep for three rounds, or until hurt."}
  - {name: Mage Armor, level: 1, condition: mage-armor, text: "Until the next long rest, armor class without armor is 13 plus Dexterity."}
  - {name: Shield, level: 1, condition: shielded, rounds: 2, bonus: true, text: "Adds 5 to armor class through the foes' next attacks, and does not cost the turn."}
  - {name: Detect Magic, level: 1, text: "For ten minutes, magic within thirty feet shows as a faint glow."}
  - {name: Cure Wounds, level: 1, heal: 2d8, upcast: 2d8, text: "A touch restores 2d8 hit points plus the caster's modifier."}
  - {name: Healing Word, level: 1, heal: 2d4, upcast: 2d4, bonus: true, text: "Restores 2d4 hit points plus the caster's modifier, and does not cost the turn."}
  - {name: Guiding Bolt, level: 1, attack: true, damage: 4d6, upcast: 1d6, type: radiant, condition: exposed, rounds: 2, text: "A spell attack for 4d6 radiant damage. The next attack on the target has advantage."}
  - {name: Inflict Wounds, level: 1, save: constitution, half: true, damage: 2d10, upcast: 1d10, type: necrotic, text: "A touch for 2d10 necrotic damage, or half on a Constitution save."}
  - {name: Bless, level: 1, condition: blessed, rounds: 10, targets: 3, text: "For ten rounds, three heroes add 1d4 to attacks and saves."}
  - {name: Shield of Faith, level: 1, condition: warded, rounds: 20, bonus: true, text: "Adds 2 to one hero's armor class for twenty rounds, and does not cost the turn."}
  - {name: "Hunter's Mark", level: 1, marks: true, bonus: true, text: "The caster's hits on one foe add 1d6 force damage. It does not cost the turn, and when the foe falls the mark moves on with the next attack."}
  - {name: Ensnaring Strike, level: 1, on_hit: true, save: strength, condition: restrained, rounds: 2, damage: 1d6, upcast: 1d6, type: piercing, text: "A weapon attack. If it hits, the foe makes a Strength save or takes 1d6 piercing damage and is restrained for two rounds. A miss spends no slot."}
  - {name: Divine Smite, level: 1, on_hit: true, damage: 2d8, upcast: 1d8, type: radiant, text: "A melee attack. If it hits, it adds 2d8 radiant damage, or 3d8 to a fiend or the undead. A miss spends no slot."}
  - {name: Divine Favor, level: 1, condition: favored, rounds: 10, self: true, bonus: true, text: "For ten rounds, the caster's weapon hits add 1d4 radiant damage. It does not cost the turn."}
  - {name: Dissonant Whispers, level: 1, save: wisdom, half: true, damage: 3d6, upcast: 1d6, type: psychic, text: "One foe takes 3d6 psychic damage, or half on a Wisdom save."}
  - {name: Faerie Fire, level: 1, save: dexterity, condition: outlined, rounds: 10, targets: 3, text: "Up to three foes make a Dexterity save, or attacks on them have advantage for ten rounds."}
  - {name: Barkskin, level: 2, condition: bark-skinned, rounds: 100, bonus: true, text: "One hero's armor class is at least 17 until the next rest, or for a hundred rounds. It does not cost the turn."}
  - {name: Lesser Restoration, level: 2, cures: [paralyzed, blinded, poisoned], bonus: true, text: "Ends one hero's paralysis, blindness or poisoning, and does not cost the turn."}
  - {name: Scorching Ray, level: 2, attack: true, damage: 2d6, type: fire, bolts: 3, text: "Three spell attacks, for 2d6 fire damage each."}
  - {name: Shatter, level: 2, save: constitution, half: true, damage: 3d8, upcast: 1d8, type: thunder, targets: 3, text: "Up to three foes take 3d8 thunder damage, or half on a Constitution save."}
  - {name: Hold Person, level: 2, save: wisdom, condition: paralyzed, rounds: 2, only: humanoid, text: "A humanoid makes a Wisdom save or is paralyzed for two rounds."}
  - {name: Invisibility, level: 2, condition: invisible, rounds: 20, text: "One hero is unseen for twenty rounds, or until they attack."}
  - {name: Prayer of Healing, level: 2, heal: 2d8, upcast: 1d8, targets: 5, text: "Up to five heroes regain 2d8 hit points."}
  - {name: Fireball, level: 3, save: dexterity, half: true, damage: 8d6, upcast: 1d6, type: fire, targets: 8, text: "Every foe takes 8d6 fire damage, or half on a Dexterity save."}
  - {name: Lightning Bolt, level: 3, save: dexterity, half: true, damage: 8d6, upcast: 1d6, type: lightning, targets: 3, text: "Up to three foes in a line take 8d6 lightning damage, or half on a Dexterity save."}
  - {name: Mass Healing Word, level: 3, heal: 2d4, upcast: 1d4, targets: 6, bonus: true, text: "Every hero regains 2d4 hit points plus the caster's modifier. It does not cost the turn."}
  - {name: Hypnotic Pattern, level: 3, save: wisdom, condition: charmed, rounds: 3, targets: 8, text: "Up to eight foes make a Wisdom save or do nothing for three rounds, or until hurt."}
  - {name: Revivify, level: 3, revives: true, text: "A dead companion returns with 1 hit point. It uses up diamonds worth 300 gold."}

items:
  - {name: Club, kind: weapon, cost: 1, damage: 1d4, type: bludgeoning}
  - {name: Dagger, kind: weapon, cost: 2, damage: 1d4, type: piercing, finesse: true}
  - {name: Handaxe, kind: weapon, cost: 5, damage: 1d6, type: slashing}
  - {name: Javelin, kind: weapon, cost: 1, damage: 1d6, type: piercing}
  - {name: Mace, kind: weapon, cost: 5, damage: 1d6, type: bludgeoning}
  - {name: Quarterstaff, kind: weapon, cost: 1, damage: 1d6, type: bludgeoning}
  - {name: Spear, kind: weapon, cost: 1, damage: 1d6, type: piercing}
  - {name: Light Crossbow, kind: weapon, cost: 25, damage: 1d8, type: piercing, ranged: true, two_hands: true}
  - {name: Shortbow, kind: weapon, cost: 25, damage: 1d6, type: piercing, ranged: true, two_hands: true}
  - {name: Battleaxe, kind: weapon, cost: 10, damage: 1d8, type: slashing, martial: true}
  - {name: Greataxe, kind: weapon, cost: 30, damage: 1d12, type: slashing, martial: true, two_hands: true}
  - {name: Greatsword, kind: weapon, cost: 50, damage: 2d6, type: slashing, martial: true, two_hands: true}
  - {name: Longsword, kind: weapon, cost: 15, damage: 1d8, type: slashing, martial: true}
  - {name: Maul, kind: weapon, cost: 10, damage: 2d6, type: bludgeoning, martial: true, two_hands: true}
  - {name: Rapier, kind: weapon, cost: 25, damage: 1d8, type: piercing, martial: true, finesse: true}
  - {name: Scimitar, kind: weapon, cost: 25, damage: 1d6, type: slashing, martial: true, finesse: true}
  - {name: Shortsword, kind: weapon, cost: 10, damage: 1d6, type: piercing, martial: true, finesse: true}
  - {name: Warhammer, kind: weapon, cost: 15, damage: 1d8, type: bludgeoning, martial: true}
  - {name: Longbow, kind: weapon, cost: 50, damage: 1d8, type: piercing, martial: true, ranged: true, two_hands: true}
  - {name: Leather Armor, kind: armor, cost: 10, ac: 11, weight: 1}
  - {name: Studded Leather Armor, kind: armor, cost: 45, ac: 12, weight: 1}
  - {name: Chain Shirt, kind: armor, cost: 50, ac: 13, weight: 2}
  - {name: Scale Mail, kind: armor, cost: 50, ac: 14, weight: 2}
  - {name: Breastplate, kind: armor, cost: 400, ac: 14, weight: 2}
  - {name: Chain Mail, kind: armor, cost: 75, ac: 16, weight: 3}
  - {name: Splint Armor, kind: armor, cost: 200, ac: 17, weight: 3}
  - {name: Plate Armor, kind: armor, cost: 1500, ac: 18, weight: 3}
  - {name: Shield, kind: shield, cost: 10}
  - {name: Potion of Healing, kind: potion, cost: 50, heal: 2d4+2, text: "A red mouthful. Drinking it does not cost the turn."}
  - {name: Greater Healing Potion, kind: potion, cost: 200, heal: 4d4+4, text: "A deeper red, and warm through the glass."}
  - {name: Rope, kind: gear, cost: 1, text: "Gives advantage on Athletics checks to climb."}
  - {name: Crowbar, kind: gear, cost: 2, text: "Gives advantage on checks to force things open."}
  - {name: "Thieves' Tools", kind: gear, cost: 25, text: "Give advantage on checks to pick locks."}
  - {name: "Healer's Kit", kind: gear, cost: 5, text: "Makes a dying companion stable with no check."}
  - {name: Torch, kind: gear, cost: 1, text: "Pitch and rag on a stick."}
  - {name: Lantern, kind: gear, cost: 5, text: "A steady light that the wind cannot put out."}
  - {name: Rations, kind: gear, cost: 1, text: "Hard bread, cheese and dried meat for a day."}
  - {name: Holy Symbol, kind: gear, cost: 5, text: "The sign through which a cleric prays."}
  - {name: Lute, kind: gear, cost: 35, text: "Pear-shaped, and nearly in tune."}
  - {name: Spellbook, kind: gear, cost: 50, text: "A wizard's spells, in a hand that nobody else can read."}

topics:
  - name: Ability Checks
    words: check skill skills dc difficulty d20 test
    text: "Roll a d20 and add the ability's modifier, and the proficiency bonus for a trained skill. Reaching the difficulty class (DC) succeeds: 10 is easy, 15 is moderate and 20 is hard."
  - name: Saving Throws
    words: save saves resist
    text: "A d20 plus an ability's modifier, rolled to resist harm. Each class adds its proficiency bonus to two of them."
  - name: Advantage
    words: disadvantage
    text: "With advantage, roll two d20s and keep the higher; with disadvantage, the lower. Having both cancels out."
  - name: Proficiency
    words: proficient trained bonus
    text: "Add 2 to trained skills, saves and attacks, and 3 from level 5."
  - name: Initiative
    words: order first surprise ambush
    text: "When a fight starts, everyone rolls a d20 plus Dexterity and acts from highest to lowest. Striking from hiding gives advantage on the roll."
  - name: Attack Rolls
    words: attack attacks hit miss damage weapon
    text: "Roll a d20 plus the attack bonus. Reaching the target's armor class hits, for the weapon's damage plus Strength, or Dexterity for a bow or a finesse weapon. A natural 1 always misses."
  - name: Critical Hits
    words: crit crits critical natural nat
    text: "A natural 20 always hits, and its damage dice are rolled twice. So is any hit on a paralyzed or sleeping target."
  - name: Actions
    words: action turn bonus round two twice
    text: "A hero takes one action a turn: attack, cast, dodge, hide, shove, parley or flee. One bonus action, such as a potion, Second Wind or Healing Word, may come first. Looking and asking are free."
  - name: Armor Class
    words: ac armour defense
    text: "The number that an attack must reach: 10 plus Dexterity, or the armor's own value, and 2 more with a shield."
  - name: Hit Points
    words: hp health healing heal
    text: "Hit points measure how much more a creature can take. Potions, spells and rests restore them. At 0 a hero falls and makes death saves."
  - name: Death Saves
    words: dying die death dead unconscious stabilize stable zero
    text: "At 0 hit points, roll a d20 each turn. Three rolls of 10 or more make the hero stable, and three lower ones kill. A 1 counts twice and a 20 restores 1 hit point. Any healing ends it, and a DC 10 Medicine check makes a companion stable."
  - name: Short Rest
    words: rest resting dice
    text: "An hour's pause. Heroes spend hit dice, one for each level, to heal, and regain some or all uses of most class features. It restores no spell slots, except through a wizard's Arcane Recovery."
  - name: Long Rest
    words: rest resting sleep camp
    text: "A night's sleep, where no foe is near, restores all hit points, hit dice, spell slots and features, and ends conditions."
  - name: Spell Slots
    words: slot slots spell spells cantrip cantrips cast casting upcast
    text: "A spell of level 1 or more spends a slot of at least its level, and a higher slot makes many spells stronger. Cantrips are free. A long rest restores all slots."
  - name: Concentration
    words: concentrate
    text: "This game does not track concentration: a spell lasts for its stated number of rounds."
  - name: Movement
    words: speed move far distance range feet reach cover flanking opportunity
    text: "This game has no grid: everyone in a fight can reach everyone else, and there is no cover, flanking or opportunity attack, except on a hero who fails to flee."
  - name: Experience
    words: xp level levels leveling
    text: "Fights won or avoided, discoveries and quests give every hero experience. Levels 2 to 5 come at 300, 900, 2,700 and 6,500, and are gained at once."
  - name: Fleeing
    words: flee run escape retreat disengage
    text: "An Athletics or Acrobatics check takes the party back the way it came. On a failure the turn is lost. The foes recover while you are away."
  - name: Parley
    words: negotiate truce
    text: "Foes that can think may be persuaded, deceived or frightened into ending a fight. It is easier once they are badly hurt."
  - name: Surrender
    words: yield
    text: "Foes that can be reasoned with take half the party's gold and send it back the way it came. They stay where they are, and nothing is earned. Other foes fight on."
  - name: Hiding
    words: hide hidden stealth sneak
    text: "A Stealth check hides a hero until they attack or move on. A hidden hero attacks with advantage and is attacked with disadvantage."
  - name: Dodge
    words: dodging defend block
    text: "Until the hero's next turn, attacks on them have disadvantage."
  - name: Shove
    words: shoving grapple grappling push trip
    text: "A foe makes a Strength save against 8 plus the hero's Strength and proficiency, or is knocked prone or grappled."
  - name: Passive Perception
    words: notice
    text: "10 plus the hero's Perception bonus."
  - name: Blinded
    words: blind
    text: "The creature attacks with disadvantage, and attacks on it have advantage."
  - name: Charmed
    words: charm
    text: "The creature will not attack."
  - name: Frightened
    words: fear afraid
    text: "The creature has disadvantage on attacks and checks."
  - name: Grappled
    words: held
    text: "The creature is held, and has disadvantage on checks to flee. A held foe is attacked with advantage."
  - name: Paralyzed
    words: paralysed paralysis
    text: "The creature loses its turns. Attacks on it have advantage, and every hit is critical."
  - name: Poisoned
    words: poison
    text: "The creature has disadvantage on attacks and checks."
  - name: Prone
    words: knocked
    text: "Attacks on the creature have advantage until it gets up."
  - name: Restrained
    words: restrain
    text: "The creature attacks with disadvantage, and attacks on it have advantage."
  - name: Stunned
    words: stun
    text: "The creature loses its turns, and attacks on it have advantage."
  - name: Invisible
    words: unseen
    text: "The creature attacks and sneaks with advantage, and attacks on it have disadvantage."
  - name: Second Wind
    text: "A fighter regains 1d10 plus their level in hit points as a bonus action, twice between rests."
  - name: Defense Style
    text: "A fighter in armor, or a paladin from level 2, adds 1 to armor class."
  - name: Action Surge
    text: "Once between rests, a fighter of level 2 takes a second action in one turn."
  - name: Improved Critical
    text: "From level 3, a fighter's attacks are critical on a 19 as well."
  - name: Extra Attack
    text: "From level 5, a fighter, barbarian, ranger or paladin attacks twice with each action."
  - name: Sneak Attack
    text: "With a finesse or ranged weapon, and either advantage or a companion in the fight, a rogue adds 1d6 damage: 2d6 from level 3 and 3d6 at level 5."
  - name: Expertise
    text: "A rogue, or a bard from level 2, doubles the proficiency bonus of their first two skills."
  - name: Cunning Action
    text: "From level 2, a rogue hides as a bonus action and flees with advantage."
  - name: Steady Aim
    text: "From level 3, a rogue who has not used the turn's bonus action attacks with advantage."
  - name: Uncanny Dodge
    text: "At level 5, once a round, a rogue halves the damage of the first hit that they take."
  - name: Turn Undead
    words: channel divinity
    text: "Twice between rests, a cleric of level 2 makes each undead foe pass a Wisdom save or cower for three rounds, or until hurt."
  - name: Disciple of Life
    text: "From level 3, a cleric's healing spells restore 2 more hit points, plus the slot's level."
  - name: Arcane Recovery
    text: "Once a day, a short rest gives a wizard back spell slots whose levels add up to half their own, rounded up."
  - name: Rage
    words: raging berserk
    text: "As a bonus action, a barbarian rages until the fight ends: 2 more damage with Strength, advantage on Strength checks and saves, and half damage from bludgeoning, piercing and slashing. Two uses, and three from level 3. A short rest restores one."
  - name: Unarmored Defense
    text: "With no armor, a barbarian's armor class is 10 plus Dexterity and Constitution. A shield still counts."
  - name: Danger Sense
    text: "From level 2, a barbarian makes Dexterity saves with advantage."
  - name: Reckless Attack
    words: recklessly
    text: "From level 2, a barbarian may make a turn's Strength attacks with advantage. Foes then have advantage too, until the barbarian's next turn."
  - name: Frenzy
    words: berserker
    text: "From level 3, the first hit of a reckless attack in a rage adds 2d6 damage."
  - name: Primal Knowledge
    text: "From level 3, a barbarian has one more skill, and in a rage uses Strength for Acrobatics, Intimidation, Perception, Stealth and Survival."
  - name: Favored Enemy
    text: "A ranger casts Hunter's Mark with no slot twice a day, and three times at level 5."
  - name: Deft Explorer
    text: "From level 2, a ranger doubles the proficiency bonus of their first skill."
  - name: Archery Style
    text: "From level 2, a ranger adds 2 to attack rolls with a bow or crossbow."
  - name: Hunter's Lore
    text: "From level 3, a ranger learns what a marked foe resists, ignores or is weak to."
  - name: Colossus Slayer
    text: "From level 3, once a turn, a ranger's weapon hit on a wounded foe adds 1d8 damage."
  - name: Lay On Hands
    text: "As a bonus action, a paladin heals from a daily pool of 5 hit points for each level. Ending a poisoning takes 5 of them."
  - name: Paladin's Smite
    text: "From level 2, a paladin casts Divine Smite with no slot once a day."
  - name: Sacred Weapon
    words: devotion
    text: "From level 3, as part of an attack, a paladin adds Charisma to melee attack rolls until the fight ends, and deals radiant damage where that does more. Two uses; a short rest restores one."
  - name: Bardic Inspiration
    words: inspire inspired
    text: "As a bonus action, a bard gives a companion a d6, or a d8 at level 5. It is added to the next failed attack, check or save that it could turn. The bard has as many a day as their Charisma modifier."
  - name: Jack of All Trades
    text: "From level 2, a bard adds half the proficiency bonus to untrained skills."
  - name: Bonus Proficiencies
    text: "From level 3, a bard has three more skills."
  - name: Cutting Words
    text: "From level 3, once a round, when a foe hits only narrowly, a bard spends a Bardic Inspiration and takes its die off the attack roll."
  - name: Font of Inspiration
    text: "At level 5, a short rest restores Bardic Inspiration, and a bard who has none left inspires with a spell slot."
