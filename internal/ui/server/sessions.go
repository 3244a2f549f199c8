package server

import (
	"cmp"
	"errors"
	"fmt"
	"mime"
	"net/http"
	"strings"

	"github.com/perdure-dev/perdure"
	"github.com/perdure-dev/perdure/internal/app/sessions"
	"github.com/perdure-dev/perdure/journal"
)

func (s *Server) mustExist(r *http.Request) error {
	return s.runner.Find(r.Context(), r.PathValue("id"))
}

func (s *Server) remove(w http.ResponseWriter, r *http.Request) error {
	var err error
	if s.mount != nil {
		err = s.runner.Delete(r.Context(), r.PathValue("id"))
	} else {
		err = s.app.DeleteKeepingSpend(r.Context(), s.runner, r.PathValue("id"))
	}
	if errors.Is(err, journal.ErrBusy) {
		busy := problemOf(err)
		busy.Message = fmt.Sprintf("a turn of session %q is running: cancel it or wait for its end, and then delete the session", r.PathValue("id"))
		return busy
	}
	if err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s *Server) export(w http.ResponseWriter, r *http.Request) error {
	ctx, id := r.Context(), r.PathValue("id")
	attach := func(mediaType, extension string) {
		w.Header().Set("Content-Type", mediaType)
		w.Header().Set("Content-Disposition", mime.FormatMediaType("attachment", map[string]string{"filename": strings.TrimPrefix(id, scope(r)) + extension}))
	}
	if err := s.mustExist(r); err != nil {
		return err
	}
	switch strings.ToLower(r.URL.Query().Get("format")) {
	case "", "jsonl":
		attach("application/jsonl", ".jsonl")
		return sessions.Export(ctx, s.store, id, w)
	case "markdown", "md":
		transcript, err := sessions.Show(ctx, s.store, id)
		if err != nil {
			return err
		}
		attach("text/markdown; charset=utf-8", ".md")
		return transcript.Markdown(w)
	}
	return refuse(http.StatusBadRequest, "the format is jsonl or markdown")
}

func (s *Server) fork(w http.ResponseWriter, r *http.Request) error {
	var body struct {
		ID    string `json:"id"`
		Turn  int    `json:"turn"`
		Files bool   `json:"files"`
	}
	if err := decode(w, r, &body); err != nil {
		return err
	}
	from := r.PathValue("id")
	to, err := storedID(r, cmp.Or(body.ID, sessions.NewID()))
	if err != nil {
		return err
	}
	if body.Files && s.mount != nil {
		return refuse(http.StatusBadRequest, "this API has no folders to give: leave out files")
	}
	var turn int
	if body.Files {
		turn, err = s.runner.ForkWithFiles(r.Context(), from, to, body.Turn, "")
	} else {
		turn, err = s.runner.Fork(r.Context(), from, to, body.Turn)
	}
	if err != nil {
		return err
	}
	return reply(w, http.StatusCreated, map[string]any{"id": to, "turn": turn})
}

func (s *Server) pending(w http.ResponseWriter, r *http.Request) error {
	session, err := perdure.Inspect(r.Context(), s.store, r.PathValue("id"))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, map[string]any{"calls": s.previewed(session, waitKinds)})
}
