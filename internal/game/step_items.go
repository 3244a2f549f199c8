package game

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/perdure-dev/perdure/internal/game/adventure"
	"github.com/perdure-dev/perdure/internal/game/intent"
	"github.com/perdure-dev/perdure/internal/game/state"
	"github.com/perdure-dev/perdure/internal/game/words"
)

// stepLot finds a step's goods among some items. where says where those are.
func (t *turn) stepLot(step Step, ids []string, where string) (lot, error) {
	id, found := t.itemNamed(cmp.Or(step.Name, step.Target), ids)
	if !found {
		return lot{}, fmt.Errorf("the name must be an item %s: %q", where, each(ids, t.itemName))
	}
	return lot{id, max(step.Count, 1)}, nil
}

func (t *turn) carried(step Step) (lot, error) {
	return t.stepLot(step, t.packIDs(), "that is carried")
}

// dealer returns the trader that a step names, or the first one here.
func (t *turn) dealer(step Step) (adventure.Person, error) {
	sellers := t.sellers()
	if step.Target == "" && len(sellers) > 0 {
		return sellers[0], nil
	}
	p, found := named(step.Target, sellers, personNames)
	if !found {
		return p, errors.New("no trader of that name is here: make any other deal a talk step, with gold and item changes")
	}
	return p, nil
}

func (t *turn) buyStep(step Step, _ *state.Hero) error {
	seller, err := t.dealer(step)
	if err != nil {
		return err
	}
	goods, err := t.stepLot(step, seller.Sells, "for sale")
	if err != nil {
		return fmt.Errorf("%w: make any other deal a talk step, with gold and item changes", err)
	}
	t.buyAll(seller, []lot{goods})
	return nil
}

func (t *turn) sellStep(step Step, _ *state.Hero) error {
	buyer, err := t.dealer(step)
	if err != nil {
		return err
	}
	goods, err := t.carried(step)
	if err != nil {
		return err
	}
	t.sellAll(buyer, []lot{goods})
	return nil
}

func (t *turn) giveStep(step Step, _ *state.Hero) error {
	p, found := t.personNamed(step.Target)
	if !found && !isEveryone(step.Target) && t.heroCalled(step.Target) != nil {
		return tableError("heroes share one pack, and cannot hand each other gold")
	}
	if !found {
		return errors.New("the target must be a person who is here")
	}
	if words.ID(step.Name) == "gold" {
		if step.Count == 0 {
			return errors.New("the count must say how much gold")
		}
		t.payGold(p, step.Count)
		return nil
	}
	goods, err := t.carried(step)
	switch {
	case err != nil:
		return err
	case t.storyItem(goods.id):
		return errors.New("only a written choice gives that away: to show it, use a talk step")
	case t.holds([]lot{goods}):
		t.address(p)
		t.remove(goods, "The party gives "+p.Name+" the ")
		t.say("%s accepts %s.", p.Name, t.stack(goods.id, goods.n))
	}
	return nil
}

func (t *turn) takeStep(step Step, _ *state.Hero) error {
	goods, err := t.stepLot(step, t.ground(), "that lies here")
	if err != nil {
		return err
	}
	t.aim(intent.Take, t.item(goods.id).Name)
	for n := min(goods.n, state.MaxStack); n > 0 && slices.Contains(t.ground(), goods.id); n-- {
		t.take()
	}
	return nil
}

func (t *turn) dropStep(step Step, _ *state.Hero) error {
	goods, err := t.carried(step)
	if err != nil || !t.holds([]lot{goods}) {
		return err
	}
	for n := goods.n; n > 0 && t.r.Success; n-- {
		t.drop(goods.id)
	}
	return nil
}

func (t *turn) equipStep(step Step, _ *state.Hero) error {
	goods, err := t.stepLot(step, filter(t.packIDs(), t.wearable), "that can be worn or wielded")
	if err != nil {
		return err
	}
	t.aim(intent.Equip, step.Kind)
	t.equip(goods.id)
	return nil
}

// useStep drinks a potion by the rules. What any other item does is the model's to say.
func (t *turn) useStep(step Step, h *state.Hero) error {
	goods, err := t.carried(step)
	if err != nil {
		return err
	}
	if t.item(goods.id).Heal == "" {
		return t.checkStep(step, h)
	}
	return t.byRule(step, h, func() error {
		t.aim(intent.Use, cmp.Or(t.heroCalled(step.Target), h).Name)
		t.drink(goods.id)
		return nil
	})
}
