from camayoc._cli import main

main()
