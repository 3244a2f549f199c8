package game

import (
	"cmp"

	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/state"
)

// For returns the game as the player of one hero has it: every input is that
// hero's, and nothing is done for another. With "" the player has the whole party.
func (g *Game) For(hero string) *Game { return &Game{world: g.world, seat: hero} }

// Barred says why the player cannot act now, or returns "".
func (g *Game) Barred(s *State) string {
	if g.seat == "" {
		return ""
	}
	hero := s.Hero(g.seat)
	acting := scene{g.world, s}.actor()
	switch {
	case hero == nil:
		return g.seat + " is not in the party."
	case s.Fallen(), s.Combat != nil && acting.Companion:
		return ""
	case s.Combat != nil && acting != hero:
		return "It is " + acting.Name + "'s turn, not " + hero.Name + "'s."
	case hero.HP == 0:
		return hero.Name + " is down, and cannot act."
	}
	return ""
}

// outOfTurn answers a question from what is known, and refuses anything else.
func (t *turn) outOfTurn(why string) {
	answer := ""
	if t.r.Intent == intent.Question {
		answer = t.answer(t.said, t.seat)
	}
	t.r.Success = answer != ""
	t.paragraphs = []string{cmp.Or(answer, why)}
}

// controls reports whether the player may act for a hero.
func (t *turn) controls(h *state.Hero) bool { return t.seat == "" || t.seat == h.Name || h.Companion }

// lead makes a hero the one who acts outside a fight.
func (t *turn) lead(h *state.Hero) {
	if h != nil && h.HP > 0 && t.s.Combat == nil && h != t.actor() {
		t.do(h.Name, state.Lead, true, h.Name+" takes the lead")
	}
}

// A Whisper is text for one hero's player alone. It is no part of a Resolution's
// text, so no narrator and no shared history has it.
type Whisper struct {
	Hero string `json:"hero"`
	Text string `json:"text"`
}
