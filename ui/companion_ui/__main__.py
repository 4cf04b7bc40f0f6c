from companion_ui.app import main

main()
