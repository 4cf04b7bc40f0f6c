from PySide6.QtWidgets import QFileDialog, QPlainTextEdit

PART = "The fog closed in on the ferry, and Orla lost sight of both banks of the wide grey river."


def test_start_write_edit_judge_drop_export_and_delete(model, launch, monkeypatch, tmp_path):
    proposals = iter(["A heron lands.", "The oar breaks."])
    model.script["work"] = lambda prompt: (
        prompt.opening + {"P": PART, "T": "The Ferry"}[prompt.opening[0]] if prompt.opening else next(proposals)
    )
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(tmp_path / "ferry.md"), ""))
    app = launch()

    def fill(opener, text):
        def steps(dialog):
            dialog.findChild(QPlainTextEdit).setPlainText(text)
            app.click("Save")
            app.until(dialog.isHidden)

        app.in_dialog(opener, steps)

    app.begin()
    app.click("Projects")
    app.see("Nothing yet.")
    fill("New project…", "A ferry in <b>fog</b>")
    app.click("Open")
    app.see("A ferry in <b>fog</b>")
    app.click("Write the next part")
    app.see("Passed over")
    fill("Good part", "More fog")
    app.see("You said: More fog")
    fill("Edit", "The fog lifted.")
    app.see("Replaced by an edit")
    app.click("Export…")
    app.see("Wrote")
    assert (tmp_path / "ferry.md").read_text().endswith("## Part 1\n\nThe fog lifted.\n")
    app.click("Drop")
    app.see("Dropped")
    app.in_dialog("Delete", lambda _: app.click("Delete"))
    app.see("Nothing yet.")


def test_a_goal_is_given_with_a_time_and_dropped_in_today(model, launch):
    app = launch()
    app.begin()
    app.click("Today")

    def steps(dialog):
        dialog.findChild(QPlainTextEdit).setPlainText("find out about owls")
        app.click("Add")

    app.in_dialog("Give it a goal…", steps)
    app.see("Planned from")
    app.click("Drop")
    app.until(lambda: "Find out about owls" not in app.text())
