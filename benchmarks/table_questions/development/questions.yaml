# The questions and their answers are model-labelled. The answers were worked out from the files in plain Python.
# The form and its examples were tuned on this set, so it is not held out. score.py describes the format.
today: 2025-07-09
tables:
  sales.csv:
    - {ask: "What is the total revenue of the North branch?", expect: [22671.5]}
    - {ask: "How many chairs did we sell in March?", expect: [15]}
    - {ask: "Who are our top 3 customers?", expect: [Harbor Foods Ltd, Kestrel Design, Brightside School]}
    - {ask: "How much more did we take in May than in April?", expect: [3278.6]}
    - {ask: "How much does Lakeview buy from us in total?", expect: [5293.3]}
    - {ask: "What were sales in the Paris branch?"}
    - {ask: "What was our profit margin?"}
    - {ask: "上个月的销售额是多少？", expect: [7547.6]}
    - {ask: "哪个产品卖出的数量最多？", expect: [Lamp]}
    - {ask: "未払いの注文は何件ありますか？", expect: [8]}
    - {ask: "Wie hoch war der Umsatz der Filiale Süd im zweiten Quartal?", expect: [5568.4]}
    - {ask: "Wie viele Bestellungen lagen über 1.500 Euro?", expect: [10]}
  员工.csv:
    - {ask: "研发部的平均月薪是多少？", expect: [18508.33]}
    - {ask: "每个城市各有多少员工？", expect: [上海, 11, 北京, 7, 深圳, 6]}
    - {ask: "去年入职了几个人？", expect: [6]}
    - {ask: "谁的工资最高？", expect: [张敏]}
    - {ask: "公司有多少女员工？"}
    - {ask: "40歳以上の社員は何人ですか？", expect: [13]}
    - {ask: "平均月給が一番低い部門はどこですか？", expect: [财务部]}
    - {ask: "Who has been with the company longest?", expect: [孙悦]}
    - {ask: "Wie viel Prozent der Mitarbeiter arbeiten in Shenzhen?", expect: [25]}
  lager.csv:
    - ask: "Welche Artikel liegen unter dem Mindestbestand?"
      expect: [Akkuschrauber, Schutzbrille, Wasserwaage, Hammer, Zange, Gehörschutz]
    - {ask: "Wie hoch ist der gesamte Lagerwert?", expect: [66020.57]}
    - {ask: "Was kostet ein Hammer?", expect: [22.67]}
    - {ask: "Wann kommt die nächste Lieferung von Nordtec?"}
    - {ask: "Which supplier do we get the most items from?", expect: [Weiss KG]}
    - {ask: "Nordtec の商品の平均単価を教えてください。", expect: [78.13]}
    - {ask: "仕入先は何社ありますか？", expect: [3]}
    - {ask: "Elektro と Werkzeug の在庫数の差は？", expect: [163]}
    - {ask: "Helm 还有多少库存？", expect: [82]}
