from camayoc._app.cli import main

main()
