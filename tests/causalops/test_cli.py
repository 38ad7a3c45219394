from causalops.cli import main


def test_the_overview_keeps_each_command_apart_from_its_description(monkeypatch, capsys):
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "causalops.settings")
    monkeypatch.setattr("sys.argv", ["causalops", "--help"])
    monkeypatch.setattr("django.setup", lambda: None)

    main()

    names = {line.split()[0] for line in capsys.readouterr().out.splitlines()[2:]}
    assert {"up", "hindsight_sync"} <= names
