from qa_lab.cli import main

raise SystemExit(main())
